function main({ data: { name, value, days, firstWins }, setStateValue }) {
  const found = document.cookie.match(`(?:^|; )${name}=([\\w-]+)`)?.[1];
  if (firstWins && found && found !== value) return setStateValue("found", found);
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${name}=${encodeURIComponent(value)}; Path=/; Max-Age=${days * 86400}; SameSite=Lax${secure}`;
}

const YEAR_SECONDS = 365 * 86400;

export default function ({ data: { name, value, firstWins }, setStateValue }) {
  const found = document.cookie.match(`(?:^|; )${name}=([\\w-]+)`)?.[1];
  if (firstWins && found && found !== value) return setStateValue("found", found);
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${name}=${encodeURIComponent(value)}; Path=/; Max-Age=${YEAR_SECONDS}; SameSite=Lax${secure}`;
}

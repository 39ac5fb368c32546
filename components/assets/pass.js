// Keeps the visitor's pass, so that a reload, a link or a restarted app still knows them.
const DAYS = 30;

export default function ({ data }) {
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${data.name}=${data.key}; Path=/; Max-Age=${DAYS * 86400}; SameSite=Lax${secure}`;
}

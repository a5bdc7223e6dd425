/** Whether a host, with or without the brackets of a URL, is this machine whatever DNS may say. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

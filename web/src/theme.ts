// The theme follows the system until the user chooses one.

const STORED = "kernlane-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const changes = new EventTarget();

function apply(theme: string | null): void {
  document.documentElement.dataset["theme"] = theme ?? (systemIsDark.matches ? "dark" : "light");
  changes.dispatchEvent(new Event("change"));
}

export function startTheme(): void {
  const follow = (): void => {
    apply(localStorage.getItem(STORED));
  };
  systemIsDark.addEventListener("change", follow);
  follow();
}

export function isDark(): boolean {
  return document.documentElement.dataset["theme"] === "dark";
}

export function toggleTheme(): void {
  const theme = isDark() ? "light" : "dark";
  localStorage.setItem(STORED, theme);
  apply(theme);
}

/** For a canvas, which cannot use CSS variables: themeColor("--blue"). */
export function themeColor(variable: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(variable).trim();
}

export function onThemeChange(listener: () => void, signal: AbortSignal): void {
  changes.addEventListener("change", listener, { signal });
}

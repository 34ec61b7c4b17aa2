import type { Page } from "../state";

export const timelinePage: Page = { mount: () => undefined, unmount: () => undefined };

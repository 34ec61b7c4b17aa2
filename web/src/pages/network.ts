import type { Page } from "../state";

export const networkPage: Page = { mount: () => undefined, unmount: () => undefined };

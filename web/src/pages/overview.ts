import type { Page } from "../state";

export const overviewPage: Page = { mount: () => undefined, unmount: () => undefined };

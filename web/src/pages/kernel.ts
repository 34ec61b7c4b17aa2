import type { Page } from "../state";

export const kernelPage: Page = { mount: () => undefined, unmount: () => undefined };

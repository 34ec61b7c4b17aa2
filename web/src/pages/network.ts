import type { Page } from "../state";
import { board, Part } from "./board";

const networks = new Part();

export const networkPage: Page = {
  mount(root) {
    root.append(board(networks));
    networks.show("networks");
  },
  unmount() {
    networks.cancel();
  },
};

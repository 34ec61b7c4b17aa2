import js from "@eslint/js";
import typescript from "typescript-eslint";

// Names come from other people's files. Only the server's own charts may be parsed as markup.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "createContextualFragment"];

export default typescript.config({
  files: ["src/**/*.ts"],
  extends: [js.configs.recommended, typescript.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    eqeqeq: "error",
    "no-restricted-properties": [
      "error",
      ...markup.map((property) => ({ property, message: "Use el() and fill() of dom.ts." })),
    ],
    "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
  },
});

import js from "@eslint/js";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"];

export default [
  js.configs.recommended,
  // tsc knows which names exist.
  { rules: { "no-undef": "off", eqeqeq: "error", "no-eval": "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["page/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      // The files are joined into one script, so a top-level name is used from another.
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Text must stay text." }))],
    },
  },
];

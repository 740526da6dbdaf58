import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../api/static",
    emptyOutDir: true,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    rolldownOptions: {
      checks: { moduleLevelDirective: false },
      // The diff library would load these only for another highlighter than ours, and they take 12 MB.
      external: [/^shiki\/(langs|wasm|engine)/, "@pierre/theming/themes"],
    },
    license: { fileName: "licenses.md" },
  },
});

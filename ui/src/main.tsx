import "@fontsource-variable/inter";
import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "./shell/shell.css";
import { MantineProvider } from "@mantine/core";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router/dom";
import { api, cache } from "./api/client";
import { askingAboutTheSandbox } from "./runs/noSandbox";
import { guardDoubleClicks } from "./shell/doubleClicks";
import { router } from "./shell/router";
import { theme, variables } from "./shell/theme";

api.use(askingAboutTheSandbox);
guardDoubleClicks();

createRoot(document.getElementById("root") as HTMLElement).render(
  <MantineProvider theme={theme} cssVariablesResolver={variables} defaultColorScheme="auto">
    <QueryClientProvider client={cache}>
      <RouterProvider router={router} />
    </QueryClientProvider>
  </MantineProvider>,
);

// Absent without HTTPS, except on loopback.
navigator.serviceWorker?.register("/worker.js");

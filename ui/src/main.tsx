import "@fontsource-variable/inter";
import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "./shell/shell.css";
import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router/dom";
import { api, cache } from "./api/client";
import { askingAboutTheSandbox } from "./runs/noSandbox";
import { router } from "./shell/router";
import { theme, variables } from "./shell/theme";

api.use(askingAboutTheSandbox);

createRoot(document.getElementById("root") as HTMLElement).render(
  <MantineProvider theme={theme} cssVariablesResolver={variables} defaultColorScheme="auto">
    <QueryClientProvider client={cache}>
      <Notifications position="bottom-right" limit={3} />
      <RouterProvider router={router} />
    </QueryClientProvider>
  </MantineProvider>,
);

// Absent without HTTPS, except on loopback.
navigator.serviceWorker?.register("/worker.js");

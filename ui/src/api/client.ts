import { notifications } from "@mantine/notifications";
import { MutationCache, notifyManager, QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { createElement, type ReactNode } from "react";
import { Sentence } from "../parts/basics";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** The schema marks a field with a default as optional, but the service always sends it. */
export type Sent<T> = T extends (infer Item)[]
  ? Sent<Item>[]
  : T extends object
    ? { [Key in keyof T]-?: Sent<T[Key]> }
    : T;

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const api = createClient<paths>();

/** The body of a reply. A refusal is thrown in the service's own words. */
export async function body<T>(request: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<Sent<T>> {
  const { data, error, response } = await request.catch(() => {
    throw new Error("The machine is unreachable. Try again when it is back.");
  });
  if (response.ok) return data as Sent<T>;
  throw new Refusal((error as { error?: string } | undefined)?.error ?? response.statusText, response.status);
}

export function socketUrl(path: string) {
  return `${location.origin.replace(/^http/, "ws")}${path}`;
}

const READING_MS = { least: 4000, perLetter: 60 };

const inWords = (message: ReactNode) =>
  typeof message === "string" ? createElement(Sentence, { text: message }) : message;

/** It stays for as long as it takes to read, or, if it is not `fleeting`, until it is closed. */
export function tell(message: ReactNode, fleeting = true) {
  const autoClose = fleeting && Math.max(READING_MS.least, String(message).length * READING_MS.perLetter);
  notifications.show({
    message: inWords(message),
    autoClose,
    role: "status",
    closeButtonProps: { "aria-label": "Close" },
  });
}

export function complain({ message }: { message: string }) {
  notifications.show({
    message: inWords(message),
    color: "red",
    autoClose: 12_000,
    closeButtonProps: { "aria-label": "Close" },
  });
}

notifyManager.setScheduler(queueMicrotask);

export const cache = new QueryClient({
  // The service is often on this machine, so the browser's idea of being offline says nothing.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
  mutationCache: new MutationCache({
    onError: (error, _variables, _result, mutation) => {
      if (!mutation.meta?.showsItsError) complain(error);
    },
  }),
});

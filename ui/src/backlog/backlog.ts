import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas, type Sent } from "../api/client";

export type Ticket = Sent<Schemas["TicketView"]>;
export type Trigger = Sent<Schemas["TriggerView"]>;
export type Column = Schemas["Column"];

export const COLUMNS: Record<Column, string> = {
  backlog: "Backlog",
  todo: "To do",
  doing: "Doing",
  review: "Review",
  done: "Done",
};
export const COLUMN_ORDER = Object.keys(COLUMNS) as Column[];
export const COLUMN_CHOICES = COLUMN_ORDER.map((value) => ({ value, label: COLUMNS[value] }));

export const inProject = (project: string) => ({ params: { query: { project } } });
export const ofTicket = (ticket: string) => ({ params: { path: { ticket } } });
export const ofTrigger = (trigger: string) => ({ params: { path: { trigger } } });

export const useTickets = (project: string) =>
  useQuery({ queryKey: ["tickets", project], queryFn: () => body(api.GET("/api/tickets", inProject(project))) });

export const useTicket = (ticket: string) =>
  useQuery({
    queryKey: ["tickets", "one", ticket],
    queryFn: () => body(api.GET("/api/tickets/{ticket}", ofTicket(ticket))),
  });

export const useBatch = (project: string) =>
  useQuery({
    queryKey: ["tickets", project, "batch"],
    queryFn: () => body(api.GET("/api/tickets/batch", inProject(project))),
  });

export const useTriggers = () => useQuery({ queryKey: ["triggers"], queryFn: () => body(api.GET("/api/triggers")) });

/** A form's id for its request, so that sending it again after a lost answer does nothing twice. */
export const useRequestId = () => useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"))[0];

export const named = (tickets: Ticket[]) =>
  tickets.length === 1 ? `ticket ${tickets[0]?.id}` : `${tickets.length} tickets`;

import { useQuery } from "@tanstack/react-query";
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
export const COLUMN_CHOICES = Object.entries(COLUMNS).map(([value, label]) => ({ value, label }));

export const inProject = (project: string) => ({ params: { query: { project } } });
export const ofTicket = (ticket: string) => ({ params: { path: { ticket } } });
export const ofTrigger = (trigger: string) => ({ params: { path: { trigger } } });

export const useTickets = (project: string) =>
  useQuery({ queryKey: ["tickets", project], queryFn: () => body(api.GET("/api/tickets", inProject(project))) });

export const useBatch = (project: string) =>
  useQuery({
    queryKey: ["tickets", project, "batch"],
    queryFn: () => body(api.GET("/api/tickets/batch", inProject(project))),
  });

export const useTriggers = () => useQuery({ queryKey: ["triggers"], queryFn: () => body(api.GET("/api/triggers")) });

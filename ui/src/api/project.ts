// The project that the page is on, and what is read from its files.
import { useQuery } from "@tanstack/react-query";
import { createContext, use, useEffect } from "react";
import { api, body, cache, type Schemas, type Sent, socketUrl } from "./client";

export type Place = "project" | "global";
export type TeamDocument = Sent<Schemas["TeamDocument"]>;
export type ListedTeam = Sent<Schemas["ListedTeam"]>;
export type Finding = TeamDocument["findings"][number];

const RETRY_MS = 1000;

export const ProjectContext = createContext<string | undefined>(undefined);
export const useProject = () => use(ProjectContext);
export const within = (project?: string) => ({ params: { query: { project } } });

export const useProjects = () => useQuery({ queryKey: ["projects"], queryFn: () => body(api.GET("/api/projects")) });
export const useStatus = () => useQuery({ queryKey: ["status"], queryFn: () => body(api.GET("/api/status")) });

/** The first part of the key names the kind of file whose change has it read again. */
export function useFiles<T>(key: unknown[], read: (project?: string) => Promise<T>) {
  const project = useProject();
  return useQuery({ queryKey: [...key, project], queryFn: () => read(project) });
}

export const useTeams = () => useFiles(["teams"], (project) => body(api.GET("/api/teams", within(project))));
export const useTeam = (path?: { scope: Schemas["Scope"]; team: string }) =>
  useFiles(["teams", path?.scope, path?.team], async (project) =>
    path ? body(api.GET("/api/teams/{scope}/{team}", { params: { path, query: { project } } })) : null,
  );
export const useSettings = () => useFiles(["settings"], (project) => body(api.GET("/api/settings", within(project))));
export const useProviders = () =>
  useFiles(["settings", "providers"], (project) => body(api.GET("/api/providers", within(project))));
export const useSavedAgents = () =>
  useFiles(["agents"], (project) => body(api.GET("/api/library/agents", within(project))));
export const useTexts = (kind: "skills" | "prompts") =>
  useFiles([kind], (project) =>
    body(api.GET("/api/library/{kind}", { params: { path: { kind }, query: { project } } })),
  );

export const reread = (kind: string) => cache.invalidateQueries({ queryKey: [kind] });

export function useFileChanges(project: string | undefined, isChosen: boolean) {
  useEffect(() => {
    if (!isChosen) return;
    let known: Record<string, string> = {};
    let socket: WebSocket;
    let timer: number;
    function connect() {
      socket = new WebSocket(socketUrl(`/api/files?${new URLSearchParams(project ? { project } : {})}`));
      socket.onmessage = ({ data }) => {
        const versions: typeof known = JSON.parse(data);
        for (const kind of Object.keys(versions)) if (versions[kind] !== known[kind]) reread(kind);
        known = versions;
      };
      socket.onclose = () => {
        timer = window.setTimeout(connect, RETRY_MS);
      };
    }
    connect();
    return () => {
      clearTimeout(timer);
      socket.onclose = null;
      socket.close();
    };
  }, [project, isChosen]);
}

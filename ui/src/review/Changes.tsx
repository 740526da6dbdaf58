import { lazy, Suspense } from "react";
import type { Run } from "../api/runs";

const Review = lazy(() => import("./Review"));

/** The run's tab. The diff library is large, so it is loaded only for this. */
export const Changes = ({ run }: { run: Run }) => (
  <Suspense>
    <Review run={run} />
  </Suspense>
);

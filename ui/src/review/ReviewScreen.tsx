import { FullWindow } from "./FullWindow";
import { Review } from "./Review";

export default function ReviewScreen() {
  return <FullWindow>{(run) => <Review key={run.id} run={run} fullWindow />}</FullWindow>;
}

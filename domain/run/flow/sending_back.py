"""Work that does not merge goes from the run's end back to the step that wrote it."""

from teamrun.domain import merge_briefs
from teamrun.domain.landing import SentBack
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import copies, transitions
from teamrun.domain.run.visit import ROOT, Handoff, Source, Visit


def to_writer(run: Run, end: Visit, sent: SentBack) -> None:
    """The run goes on from that step, so its reviewers see the resolution."""
    step = run.graph.nodes[sent.step]
    merge = Source(
        visit=end.id, step=end.step.id, role=merge_briefs.ROLE, summary=sent.why, report=sent.report, check=sent.check
    )
    run.log("alert", f"{sent.why} It goes back to {run.label(step)}.", step.id)
    transitions.abandon(run, ROOT)
    copies.brief_anew(run, run.state.root)
    if (again := transitions.arrive(run, ROOT, step.id, Handoff(sources=[merge]))) and sent.items:
        run.state.splits[step.id].add_mending(sent.items)
        again.resumes = True

from teamrun.host.messages import Event, Kind
from teamrun.service.agents.event_translation import translate
from teamrun.store.home import Home


def test_a_completion_that_an_earlier_version_journalled_is_read(tmp_path):
    payload = {"type": "completion", "id": "c1", "agent": "dev", "featureSummary": "Done.", "foretold": True}
    completion = translate(
        Event(seq=7, run="r1", agent="dev", generation=1, kind=Kind.POSTED, payload=payload), Home(tmp_path)
    )
    assert (completion.seq, completion.feature_summary) == (7, "Done.")

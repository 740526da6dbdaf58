"""Runs and their steps get tallies, from which the digest and the statistics are added up.

Closed runs are tallied here, and open ones by the service. No model was recorded so far.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_DOCUMENT = "left join documents {0} on {0}.run = r.id and {0}.kind = '{1}' and {0}.key = ''"
_SPENT = _DOCUMENT.format("spent", "spending")
# A step's general address has `*` for each item, which is also how `glob` matches any.
_STEPS = f"""
insert or ignore into step_tallies
with entered as materialized (
    select run, step as address, count(*) as cycles, body from visits
    where cycle and json_extract(body, '$.step.kind') in ('agent', 'command') group by run, step
), placed as materialized (
    select r.team, r.id as run, r.project, r.closed, e.address, e.cycles, timed.key as step,
        json_extract(timed.value, '$.seconds') as seconds,
        json_extract(spent.body, '$.byStep."' || timed.key || '"') as usage,
        coalesce(nullif(json_extract(e.body, '$.step.role'), ''), e.address) as role,
        json_extract(e.body, '$.step.kind') = 'command' as is_command,
        coalesce(json_extract(e.body, '$.step.provider'), '') as provider,
        json_extract(r.view, '$.outcome') in ('passed', 'unchecked')
            and json_extract(e.body, '$.outgoing.sources[0].status') = 'completed'
            and not coalesce(
                json_extract(e.body, '$.outgoing.sources[0].check.executed.exitCode')
                and not json_extract(e.body, '$.outgoing.sources[0].check.advisory'), 0
            ) as went_well
    from entered e join runs r on r.id = e.run {_SPENT}
    left join json_each(r.view, '$.usageByStep') timed on e.address glob timed.key
    where r.closed is not null
), shared as (
    select *, 1.0 * cycles / sum(cycles) over (partition by run, step) as share from placed
)
select team, coalesce(step, address), provider, '', run, address, role, project, closed,
    coalesce(went_well, 0) and cycles = 1, cycles, coalesce(seconds, 0) * share,
    iif(is_command, 0, round(json_extract(usage, '$.tokens') * share)),
    iif(is_command, 0, json_extract(usage, '$.costUsd') * share),
    coalesce(json_extract(usage, '$.partial'), 0)
from shared
"""  # noqa: S608 - only the texts above are put in
_RUNS = f"""
insert into run_tallies
with closed as (
    select r.*, json_extract(r.view, '$.outcome') as outcome,
        coalesce((select max(cycles) from step_tallies indexed by step_tallies_by_run where run = r.id), 0) as cycles
    from runs r where r.closed is not null
)
select r.team, r.id, r.outcome,
    case
        when json_extract(landing.body, '$.mergedInto') is not null then 'landed'
        when r.outcome = 'failed' then 'failed'
        when r.status = 'cancelled' then 'cancelled'
        when offer.body is not null then 'offered'
        when json_extract(r.view, '$.branch') is not null then 'unlanded'
        else 'landed'
    end,
    r.project, r.closed, r.outcome is 'passed' and r.cycles <= 1, r.cycles,
    coalesce(json_extract(r.view, '$.usage.seconds'), 0),
    json_extract(spent.body, '$.total.tokens'), json_extract(spent.body, '$.total.costUsd'),
    coalesce(json_extract(spent.body, '$.total.partial'), 0)
from closed r {_SPENT} {_DOCUMENT.format("landing", "landing")} {_DOCUMENT.format("offer", "pull request")}
"""  # noqa: S608 - only the texts above are put in


def _texts(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _figures() -> list[sa.Column[Any]]:
    return [
        *_texts("project", "at"),
        sa.Column("first_time", sa.Boolean(), nullable=False),
        sa.Column("cycles", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("tokens", sa.Integer()),
        sa.Column("cost_usd", sa.Float()),
        sa.Column("partial", sa.Boolean(), nullable=False),
    ]


def upgrade() -> None:
    of_a_run = [*_texts("team", "run"), sa.Column("outcome", sa.Text()), *_texts("fate"), *_figures()]
    op.create_table("run_tallies", *of_a_run, sa.PrimaryKeyConstraint("team", "run"), sqlite_with_rowid=False)
    op.create_index("run_tallies_by_run", "run_tallies", ["run"], unique=True)
    op.create_index("run_tallies_by_age", "run_tallies", ["at"])
    key = ("team", "step", "provider", "model", "run", "address")
    of_a_step = [*_texts(*key, "role"), *_figures()]
    op.create_table("step_tallies", *of_a_step, sa.PrimaryKeyConstraint(*key), sqlite_with_rowid=False)
    op.create_index("step_tallies_by_run", "step_tallies", ["run"])
    for statement in (_STEPS, _RUNS):
        op.get_bind().exec_driver_sql(statement)
    op.execute("delete from step_tallies where project like '%/.rehearsal/%'")
    op.execute("delete from run_tallies where project like '%/.rehearsal/%'")

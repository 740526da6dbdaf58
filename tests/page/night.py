"""What a person finds in the morning: 30 runs in every state. Commands stand in for agents, which are slow to start."""

from tests.support.product import chain

TASKS = {
    "landed": (
        "Add a --quiet flag",
        "Cache the parsed config",
        "Drop the unused `legacy_export` module",
        "Fix the typo in the welcome mail",
        "Log slow queries",
        "Upgrade the date library",
        "Return 404 for a missing invoice",
        "Sort the report by due date",
    ),
    "conflicts": ("Rename the billing address fields",),
    "passes": (
        "Paginate the audit log",
        "Retry failed webhooks",
        "Validate VAT numbers",
        "Add a health check",
        "Show the plan on the account page",
        "Compress exported files",
    ),
    "fails": ("Round totals to the cent", "Move sessions to the database", "Parse dates in the user's zone"),
    "declined": ("Delete accounts that never logged in",),
    "asks": ("Choose a format for exports", "Split the settings page", "Add single sign-on", "Archive old projects"),
    "stalls": ("Regenerate the API client", "Migrate the search index"),
    "works": ("Speed up the invoice list", "Translate the checkout", "Add tests for refunds"),
    "cancelled": ("Try the new bundler", "Rewrite the scheduler"),
}
CHECK = 'if [ -e broken ]; then echo "FAILED test_totals: expected 10.05, got 10.04"; exit 1; fi'


def _team(state, number):
    def command(run):
        return {"id": "build", "kind": "command", "role": "Build", "run": run}

    question = {"id": "ask", "kind": "wait", "question": "Should it **also** cover `archived` projects?"}
    steps = {
        "conflicts": command("echo theirs > file0.txt"),
        "fails": command("touch broken"),
        "declined": question | {"approval": True},
        "asks": question,
        "cancelled": question,
        "stalls": command("echo 'error: the schema is out of date'; false"),
        "works": command("sleep 600"),
    }
    return chain(steps.get(state) or command(f"echo {number} > file{number}.txt"), name="Nightly")


def work_through(product, project):
    """Returns the runs by their state."""
    (project.parent / "check").write_text(CHECK)
    options = {"workspace": "worktree", "check": f"sh {project.parent / 'check'}"}
    listed = [(state, task) for state, tasks in TASKS.items() for task in tasks]
    runs = {state: [] for state in TASKS}
    for number, (state, task) in enumerate(listed):
        runs[state].append(product.start(_team(state, number), project, task, **options))
    for run in (run for state, own in runs.items() for run in own if state != "works"):
        run.wait()
    for run in runs["landed"]:
        run.steer("merge")
    for run in runs["cancelled"]:
        run.steer("cancel")
    runs["conflicts"][0].refusal("merge")
    runs["declined"][0].steer("answer", text="no")
    runs["declined"][0].wait()
    return runs

"""mock_slurm.py sbatch|squeue|scontrol ARG...: Slurm's clients, for a site that MOCK_* variables describe.

Time passes only when squeue is asked for jobs: after MOCK_DELAY calls, the next runs all that is pending.
MOCK_FAILS and MOCK_BLANKS list the calls after the first submission that fail or print nothing.
"""

import json
import os
import subprocess
import sys

FOLDER = os.environ["MOCK_FOLDER"]


def site(name, default=""):
    return os.environ.get(f"MOCK_{name}", default)


def refuse(message):
    print(message, file=sys.stderr)
    return 1


def sbatch(state, options, operands):
    size = int(site("MAX_ARRAY_SIZE", 1001))
    array = options.get("array", os.environ.get("SBATCH_ARRAY_INX"))
    indexes = [int(index) for index in array.split(",")] if array else [None]
    if array and (max(indexes) >= size or len(indexes) > int(site("MAX_ARRAY_TASKS", size))):
        return refuse("sbatch: error: Batch job submission failed: Invalid job array specification")
    cluster = options.get("clusters", os.environ.get("SBATCH_CLUSTERS", "")).split(",")[-1]
    number = str(100 + len(state["jobs"]))
    state["jobs"][number] = {
        "name": site("RENAME") + options["job-name"],
        "cluster": cluster,
        "after": options.get("dependency", "afterok").split(":")[1:],
        "tasks": [[index, "PENDING"] for index in indexes],
        "command": ["sh", *operands],
        "environment": dict(os.environ),
    }
    print(f"{number};{cluster}" if cluster else number)
    return 0


def run_pending(state):
    for job in state["jobs"].values():
        awaited = [task for other in job["after"] for task in state["jobs"][other]["tasks"]]
        may_run = all(task[1] == "COMPLETED" for task in awaited)
        for task in (task for task in job["tasks"] if task[1] == "PENDING"):
            state["n_started"] += may_run
            if not may_run or str(state["n_started"]) in site("KILLS").split():
                task[1] = "OUT_OF_MEMORY" if may_run else "CANCELLED"
                continue
            environment = job["environment"] | json.loads(site("JOB_VARIABLES", "{}"))
            if task[0] is not None:
                environment["SLURM_ARRAY_TASK_ID"] = str(task[0])
            task[1] = "FAILED" if subprocess.run(job["command"], env=environment).returncode else "COMPLETED"


def squeue(state, options, operands):
    state["n_looks"] += bool(state["jobs"])
    if state["n_looks"] > int(site("DELAY", 0)):
        run_pending(state)
    if str(state["n_looks"]) in site("FAILS").split():
        return refuse("slurm_load_jobs error: Socket timed out on send/recv operation")
    ids = options["jobs"].split(",") if "jobs" in options else None
    states = options.get("states", os.environ.get("SQUEUE_STATES", "PENDING")).upper()
    is_hidden = site("HIDDEN") and "all" not in options and not ids
    is_filtered = any(f"SQUEUE_{name}" in os.environ for name in ("ACCOUNT", "PARTITION", "QOS", "LICENSES"))
    known = {
        number: [task for task in job["tasks"] if task[1] == "PENDING" or not site("PURGES")]
        for number, job in state["jobs"].items()
        if job["cluster"] in options.get("clusters", "").split(",")
        and job["name"] == options.get("name", job["name"])
    }
    if ids and len(ids) == 1 and not known.get(ids[0]):
        return refuse("slurm_load_jobs error: Invalid job id specified")
    if is_hidden or is_filtered or str(state["n_looks"]) in site("BLANKS").split():
        return 0
    for number in ids or known:
        for index, status in known.get(number, []):
            if states in ("ALL", status):
                print(options["format"].replace("%i", f"{number}_{index}").replace("%T", status))
    return 0


def scontrol(state, options, operands):
    assert operands == ["show", "config"]
    tasks = f",max_array_tasks={site('MAX_ARRAY_TASKS')}" if site("MAX_ARRAY_TASKS") else ""
    print(f"{'MaxArraySize':<23} = {site('MAX_ARRAY_SIZE', 1001)}")
    print(f"{'SchedulerParameters':<23} = defer{tasks}")
    return 0


def main(program, *words):
    with open(f"{FOLDER}/{program}.calls", "a") as calls:
        print(*words, file=calls)
    path = f"{FOLDER}/state.json"
    state = json.load(open(path)) if os.path.exists(path) else {"jobs": {}, "n_looks": 0, "n_started": 0}
    options = dict(word[2:].partition("=")[::2] for word in words if word.startswith("--"))
    status = globals()[program](state, options, [word for word in words if not word.startswith("--")])
    with open(path, "w") as file:
        json.dump(state, file)
    return status


sys.exit(main(*sys.argv[1:]))

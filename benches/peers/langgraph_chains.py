"""LangGraph: a plan is one node that loops, with a checkpoint saved before each turn."""

import os
import sqlite3
from importlib.metadata import version
from typing import TypedDict

from chains import Workload, sqlite_sync
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph


class Count(TypedDict):
    done: int


def step(state: Count) -> Count:
    return {"done": state["done"] + 1}


os.environ["LANGSMITH_TRACING"] = "false"
work = Workload.from_flags()
db = sqlite3.connect(work.db, check_same_thread=False)
saver = SqliteSaver(db)
saver.setup()
loop = StateGraph(Count).add_node(step).add_edge(START, "step")
loop.add_conditional_edges("step", lambda it: "step" if it["done"] < work.steps else END)
graph = loop.compile(checkpointer=saver)


def run_plan(plan: int) -> int:
    config: RunnableConfig = {
        "configurable": {"thread_id": str(plan)},
        "recursion_limit": work.steps + 2,
    }
    return int(graph.invoke(Count(done=0), config, durability="sync")["done"])


seconds = work.time(run_plan)
(checkpoints,) = db.execute("SELECT count(*) FROM checkpoints").fetchone()
# A plan has two more checkpoints than steps: one for its input, and one for START.
stored = checkpoints - 2 * work.plans
versions = f"{version('langgraph')}, saver {version('langgraph-checkpoint-sqlite')}"
work.report(versions, sqlite_sync(db), seconds, stored)

import asyncio
import threading
from contextlib import closing

from newsweave.records import Deletion
from newsweave.writer import Writer


def test_those_who_wait_share_a_commit_and_only_the_one_at_fault_fails():
    tried, busy, free = [], threading.Event(), threading.Event()

    class Pipeline:
        def process(self, records):
            tried.append("".join(record.id for record in records))
            busy.set()
            free.wait()
            if "x" in tried[-1]:
                raise ValueError

    async def produce(writer):
        def submit(id_):
            return asyncio.create_task(writer.submit([Deletion("desk", id_)]))

        first = submit("a")
        await asyncio.to_thread(busy.wait)
        rest = [submit(id_) for id_ in "bxc"]
        await asyncio.sleep(0)
        free.set()
        return await asyncio.gather(first, *rest, return_exceptions=True)

    with closing(Writer(Pipeline().process)) as writer:
        outcomes = asyncio.run(produce(writer))
    assert tried == ["a", "bxc", "b", "x", "c"]
    assert [bool(outcome) for outcome in outcomes] == [False, False, True, False]

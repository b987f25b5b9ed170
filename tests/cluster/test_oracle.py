from site_fixtures import wait_for


def _merged_after_the_last_arrival(updates):
    seen, merges = set(), 0
    for update in updates:
        if new := set(update.get("items_added", ())) - seen:
            seen, merges = seen | new, 0
        merges += update["type"] == "story.merged"
    return merges


def test_a_linkers_corrections_reach_the_updates_topic(
    open_cluster, new_url, llm_server, fragmented
):
    llm_server.script = fragmented.knows
    with open_cluster(new_url("postgresql")) as cluster:
        worker = cluster.worker("all", "--llm", llm_server.url, summary_calls=0).ready()
        cluster.send(*fragmented.records)
        cluster.stored(*(record["id"] for record in fragmented.records))
        wait_for(lambda: any(verdict["same"] for verdict in cluster.export("verdicts")))
        wait_for(lambda: _merged_after_the_last_arrival(cluster.export("updates")))
        wait_for(lambda: cluster.relayed() == cluster.export("updates"))
        assert worker.stop() == 0

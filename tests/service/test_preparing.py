from newsweave.service.preparing import Input
from newsweave.settings import Settings
from newsweave_models import memos
from newsweave_models.summaries.figures import figures

TITLES = ["Quake kills 12 in Bohol", "Bank holds its rates", "Bohol quake: toll rises to 30"]


def test_what_is_prepared_ahead_is_what_the_linker_would_work_out(newsweave, enrich, tmp_path):
    records = [
        {"id": n, "title": title, "published": f"2024-05-01T1{9 - n}:00Z"}
        for n, title in enumerate(TITLES)
    ]
    source = Input("items", [newsweave.write(records)], Settings.load({"data": tmp_path / "data"}))
    with source.started():
        assert source.read(lambda _: None) == 3
        [batch] = source

    assert [item.title for item in batch.records] == TITLES[::-1]
    assert [item for item, _ in batch.ready] == batch.records
    for ahead, here in zip(
        enrich.reusing(batch.ready)(batch.records), enrich(batch.records), strict=True
    ):
        assert ahead.searched
        assert (ahead.profile.pack(), ahead.marks) == (here.profile.pack(), here.marks)


def test_results_handed_over_are_not_worked_out_again():
    found = figures(TITLES[0])
    results = memos.give_up()
    assert figures(TITLES[0]) is not found
    memos.learn(results)
    assert figures(TITLES[0]) is found

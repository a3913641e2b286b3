from newsift.pipeline.local import prune
from newsift_shared.bus import Record
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.database import DATABASE_NAME, open_database
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import SqliteState


async def test_the_data_folder_shrinks_once_its_work_is_done(tmp_path):
    with open_database(tmp_path) as db:
        bus = SqliteBus(db)
        await bus.publish([Record(Topic.PAGES, "key", bytes(MEGABYTE))] * 10)
        async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
            await subscription.commit(await subscription.poll(10, 0), [])
        assert (tmp_path / DATABASE_NAME).stat().st_size > 10 * MEGABYTE
        await prune(bus, SqliteState(db), [], Settings())
        assert (tmp_path / DATABASE_NAME).stat().st_size < MEGABYTE

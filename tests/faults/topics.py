"""What an operator can do to a log's topics."""

from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewTopic,
)

from stream import RatingsError, open_log
from tests.support.processes import wait_until


def admin_of(address):
    return AdminClient({"bootstrap.servers": address.removeprefix("kafka://"), "log_level": 0})


def done(futures):
    return [future.result(60) for future in futures.values()]


def exists(admin, topic):
    return topic in admin.list_topics(timeout=30).topics


def delete(admin, topic):
    done(admin.delete_topics([topic]))
    wait_until(lambda: not exists(admin, topic), "the topic to go")


def create_again(admin, topic, partitions=4):
    delete(admin, topic)
    done(admin.create_topics([NewTopic(topic, partitions, config={"retention.ms": "-1"})]))
    wait_until(lambda: exists(admin, topic), "the topic")


def configure(admin, topic, name, value):
    entry = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
    done(
        admin.incremental_alter_configs(
            [ConfigResource("topic", topic, incremental_configs=[entry])]
        )
    )

    def in_force():
        (config,) = done(admin.describe_configs([ConfigResource("topic", topic)]))
        return config[name].value == str(value)

    wait_until(in_force, name)


def refusal(address, prefix):
    """Why a new process will not use a log."""

    def attempt():
        try:
            with open_log(address, prefix) as log:
                log.check()
        except RatingsError as error:
            return str(error)

    return wait_until(attempt, "a refusal")

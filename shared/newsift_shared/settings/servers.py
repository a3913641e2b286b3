"""Settings of the cluster: Kafka, Redis and a service's own port."""

from typing import Literal

from pydantic import BaseModel, Field, FilePath, SecretStr


class ServerSettings(BaseModel):
    kafka: str | None = Field(
        None, description="Kafka brokers as host:port, with commas. Set, it selects the cluster."
    )
    redis: SecretStr = Field(
        SecretStr("redis://127.0.0.1:6379"), description="Redis URL; rediss:// for TLS."
    )
    prefix: str = Field(
        "newsift",
        pattern=r"^[A-Za-z0-9_.-]{1,100}$",
        description="Start of every topic name and Redis key.",
    )
    kafka_tls: bool = Field(False, description="Reach Kafka over TLS.")
    kafka_ca_file: FilePath | None = Field(
        None, description="Certificates to trust for Kafka; turns TLS on."
    )
    kafka_sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = Field(
        None, description="SASL mechanism for Kafka."
    )
    kafka_username: str | None = Field(None, description="SASL user name.")
    kafka_password: SecretStr | None = Field(None, description="SASL password.")
    redis_password: SecretStr | None = Field(None, description="Redis password.")
    redis_ca_file: FilePath | None = Field(None, description="Certificates to trust for Redis.")
    allow_unsafe_redis: bool = Field(
        False, description="Accept a Redis that may evict or lose keys, or cannot be checked."
    )
    partitions: int = Field(
        6, ge=1, description="Partitions of a new topic: the most replicas that a stage can use."
    )
    replication_factor: int | None = Field(
        None, ge=1, description="Copies of a new topic. Unset, 3, or every broker if fewer."
    )
    work_retention: float = Field(
        3, gt=0, le=36_500, description="Days for which a new topic between stages keeps messages."
    )
    skip_lost: bool = Field(
        False, description="Go on past messages that retention deleted before they were read."
    )
    group_timeout: float = Field(
        30, ge=1, description="Seconds of silence after which a replica's work goes to another."
    )
    metrics_host: str = Field(
        "127.0.0.1", description="Address on which a service offers /metrics and its probes."
    )

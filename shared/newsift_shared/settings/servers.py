"""Settings of the cluster: Kafka, Redis and a service's own port."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, FilePath, HttpUrl, SecretStr

from newsift_shared.settings.general import CommaSeparated

SaslExtension = Annotated[str, Field(pattern=r"^[A-Za-z]+=[ -~]+$")]


class ServerSettings(BaseModel):
    kafka: str | None = Field(
        None, description="Kafka brokers as host:port, with commas. Set, it selects the cluster."
    )
    redis: SecretStr = Field(
        SecretStr("redis://127.0.0.1:6379"),
        description="Redis URL; rediss:// for TLS, and redis+sentinel://host:port,host:port/name "
        "for Sentinel.",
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
    kafka_cert_file: FilePath | None = Field(
        None, description="Client certificate for Kafka, as PEM; turns TLS on."
    )
    kafka_key_file: FilePath | None = Field(
        None, description="Its private key, unless that is in the same file."
    )
    kafka_key_password: SecretStr | None = Field(None, description="Password of that key.")
    kafka_sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = Field(
        None, description="SASL mechanism for Kafka."
    )
    kafka_username: str | None = Field(None, description="SASL user name, or OAuth client id.")
    kafka_password: SecretStr | None = Field(
        None, description="SASL password, or OAuth client secret."
    )
    kafka_token_url: HttpUrl | None = Field(
        None, description="OAuth endpoint that gives tokens for the client id and secret."
    )
    kafka_token_scope: str | None = Field(None, description="Scope to ask that endpoint for.")
    kafka_token_file: FilePath | None = Field(
        None, description="File in which another program keeps a fresh OAuth token."
    )
    kafka_token_extensions: Annotated[list[SaslExtension], CommaSeparated] = Field(
        [], description="Sent with the token, as name=value, such as logicalCluster=lkc-1."
    )
    redis_password: SecretStr | None = Field(None, description="Redis password.")
    redis_sentinel_password: SecretStr | None = Field(None, description="The Sentinels' password.")
    redis_ca_file: FilePath | None = Field(None, description="Certificates to trust for Redis.")
    allow_unsafe_redis: bool = Field(
        False, description="Accept a Redis without an append-only file."
    )
    allow_redis_eviction: bool = Field(
        False, description="Accept a Redis that may evict keys, which lets articles repeat."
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
        False, description="Go on although Kafka has lost unread messages, or Redis its data."
    )
    group_timeout: float = Field(
        30, ge=1, description="Seconds of silence after which a replica's work goes to another."
    )
    metrics_host: str = Field(
        "127.0.0.1", description="Address on which a service offers /metrics and its probes."
    )

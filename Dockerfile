# One image for the four services, the review page and every other command.
# BASE needs Python 3.11 or later as `python`, with pip and venv, and useradd.
ARG BASE=python:3.11-slim

FROM $BASE AS build
WORKDIR /src
COPY requirements.lock ./
RUN pip install --constraint requirements.lock uv && python -m venv /opt/newsift
COPY . ./
# The default build of torch would bring gigabytes of CUDA libraries. Empty, it comes from PyPI.
ARG TORCH_BACKEND=cpu
RUN --mount=type=cache,target=/root/.cache/uv \
    uv pip install --python /opt/newsift --constraint requirements.lock \
    ${TORCH_BACKEND:+--torch-backend $TORCH_BACKEND} --compile-bytecode --link-mode copy .

FROM $BASE
RUN useradd --uid 10001 --no-create-home --home-dir /tmp newsift \
    && install -d -o newsift -g newsift /data /var/cache/newsift
COPY --from=build /opt/newsift /opt/newsift
ENV PATH=/opt/newsift/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NEWSIFT_DATA_DIR=/data \
    NEWSIFT_CACHE_DIR=/var/cache/newsift \
    NEWSIFT_METRICS_HOST=0.0.0.0 \
    HF_HOME=/var/cache/newsift/huggingface
USER 10001:10001
WORKDIR /data
# The demo fills the model cache, so containers start without a download, and it tries every stage.
RUN HF_HOME=/tmp/downloads newsift demo && rm -rf /tmp/downloads
EXPOSE 8000 8080
ENTRYPOINT ["newsift"]
CMD ["--help"]

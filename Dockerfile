FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY gateway gateway
COPY companion companion
COPY guides guides
RUN python -m venv /opt/lit-gateway && /opt/lit-gateway/bin/pip install --no-cache-dir --constraint constraints.txt '.[traces]'

FROM python:3.11-slim
COPY --from=build /opt/lit-gateway /opt/lit-gateway
RUN install -d -m 700 -o 10001 -g 10001 /data
ENV PATH=/opt/lit-gateway/bin:$PATH LIT_GATEWAY_CONFIG=/config/sites.yaml
USER 10001:10001
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s CMD ["python", "-m", "gateway.ops.liveness"]
ENTRYPOINT ["lit-gateway"]
CMD ["serve"]

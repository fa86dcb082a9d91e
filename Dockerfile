ARG BUILD_IMAGE=node:22
ARG BASE_IMAGE=node:22-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /app
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund \
 && npm run build \
 && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
 && mkdir -p /out/app/src/store/redis /out/state \
 && mv package.json node_modules dist config examples /out/app/ \
 && mv src/store/redis/lua /out/app/src/store/redis/ \
 && chmod -R a+rX /out/app

FROM ${BASE_IMAGE}
# The program belongs to root, so the user that runs it cannot change it.
COPY --from=build /out/app /app
# A generated API token is kept here.
COPY --from=build --chown=1000:1000 /out/state /var/lib/fleetprobe
WORKDIR /app
ENV NODE_ENV=production XDG_STATE_HOME=/var/lib FLEETPROBE_LISTEN=0.0.0.0:9467
# By number, so that Kubernetes can verify `runAsNonRoot`.
USER 1000:1000
# No shell or npm stands in between: fleetprobe gets SIGTERM itself, and hands over its work.
ENTRYPOINT ["node", "/app/dist/src/cli/main.js"]

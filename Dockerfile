FROM node:24-slim AS build
WORKDIR /app
COPY . .
RUN npm run build
# Only what the bundle imports stays. Prisma ships a query compiler for every database that it knows.
RUN npm ci --omit=dev --omit=optional --ignore-scripts --no-audit --workspaces=false \
 && find node_modules/@prisma/client/runtime -name 'query_compiler_*' ! -name '*.postgresql.*' -delete \
 && find node_modules -type f \( -name '*.map' -o -name '*.d.ts' -o -name '*.d.[cm]ts' \) -delete

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/dist dist
# The hub cannot create /data, so it never generates a secret that would vanish with its container.
ENV NODE_ENV=production HOST=0.0.0.0 PORT=4100 HUB_WORKER_PORT=4100 HUB_DATA_DIR=/data HUB_MODELS_DIR=/models
# A new volume that is mounted here takes this owner.
RUN install -d -o 1000 -g 1000 -m 700 /files /models
USER 1000:1000
EXPOSE 4100
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/main.js"]
CMD ["serve"]

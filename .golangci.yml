version: "2"

run:
  build-tags: [differential, kit, peers]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    sloglint: # Operators search by these keys. A failure's is "error".
      key-naming-case: snake
      forbidden-keys: [because, cause, err, time, level, msg]
    depguard:
      # Imports point down. Each rule, from the bottom up, lists all of Tarn that its packages may import; "$" ends a name.
      # So a new package can neither import one nor be imported until it is given a place here. Tests may wire up any.
      rules:
        leaves: &layer # every package that has no rule below, but for the helpers of tests and benchmarks
          list-mode: lax
          deny: [{pkg: github.com/tarncatalog/tarn/, desc: see the layers in .golangci.yml}]
          files:
            - "!$test"
            - "!${config-path}/{bench,test,cmd/tarn}/**"
            - "!**/{store/storetest,server/servertest,icebergrest/spectest}/*"
            - "!**/internal/{telemetry,webhook,store/sqlite,store/postgres,dump,lock,ledger,cluster,warehouse,warehouse/delegate}/*"
            - "!**/internal/{iceberg/appends,maintain,auth/signin,catalog,fsck,web,server,workload,migrate,cli}/*"
            - "!**/internal/api/{wire,icebergrest,nessie,gravitino,admin,oauth}/*"
        telemetry:
          <<: *layer
          files: ["!$test", "**/internal/telemetry/*"]
          allow: [&version github.com/tarncatalog/tarn/internal/version$]
        webhook: # and no other library than the standard one
          list-mode: strict
          files: ["!$test", "**/internal/webhook/*"]
          allow: [$gostd, *version]
        backends:
          <<: *layer
          files: ["!$test", "**/internal/{store/sqlite,store/postgres,dump}/*"]
          allow: [
            *version,
            &store github.com/tarncatalog/tarn/internal/store$,
          ]
        ledger:
          <<: *layer
          files: ["!$test", "**/internal/{lock,ledger,cluster}/*"]
          allow: [
            *store,
            &cache github.com/tarncatalog/tarn/internal/cache$,
            &telemetry github.com/tarncatalog/tarn/internal/telemetry$,
            &lock github.com/tarncatalog/tarn/internal/lock$,
            &ledger github.com/tarncatalog/tarn/internal/ledger$,
          ]
        warehouse:
          <<: *layer
          files: ["!$test", "**/internal/{warehouse,warehouse/delegate}/*"]
          allow: [
            *cache, *telemetry,
            &warehouse github.com/tarncatalog/tarn/internal/warehouse$,
          ]
        appends:
          <<: *layer
          files: ["!$test", "**/internal/iceberg/appends/*"]
          allow: [
            *cache,
            &iceberg github.com/tarncatalog/tarn/internal/iceberg$,
            &manifest github.com/tarncatalog/tarn/internal/iceberg/manifest$,
          ]
        maintain:
          <<: *layer
          files: ["!$test", "**/internal/maintain/*"]
          allow: [
            *iceberg, *warehouse,
            &spill github.com/tarncatalog/tarn/internal/spill$,
          ]
        signin:
          <<: *layer
          files: ["!$test", "**/internal/auth/signin/*"]
          allow: [*cache, &auth github.com/tarncatalog/tarn/internal/auth$]
        catalog:
          <<: *layer
          files: ["!$test", "**/internal/catalog/*"]
          allow: [
            *auth, *cache, *iceberg, *ledger, *lock, *store, *telemetry, *warehouse,
            &cluster github.com/tarncatalog/tarn/internal/cluster$,
            &appends github.com/tarncatalog/tarn/internal/iceberg/appends$,
            &maintain github.com/tarncatalog/tarn/internal/maintain$,
            &predicate github.com/tarncatalog/tarn/internal/predicate$,
            &span github.com/tarncatalog/tarn/internal/span$,
            &delegate github.com/tarncatalog/tarn/internal/warehouse/delegate$,
          ]
        fsck:
          <<: *layer
          files: ["!$test", "**/internal/fsck/*"]
          allow: [
            *spill, *store,
            &catalog github.com/tarncatalog/tarn/internal/catalog$,
          ]
        api:
          <<: *layer
          files: ["!$test", "**/internal/api/{wire,icebergrest,nessie,gravitino,admin,oauth}/*"]
          allow: [
            *auth, *cache, *catalog, *cluster, *predicate, *version,
            &wire github.com/tarncatalog/tarn/internal/api/wire$,
            &signin github.com/tarncatalog/tarn/internal/auth/signin$,
            &webhook github.com/tarncatalog/tarn/internal/webhook$,
          ]
        web:
          <<: *layer
          files: ["!$test", "**/internal/web/*"]
          allow: [*wire]
        server:
          <<: *layer
          files: ["!$test", "**/internal/server/*"]
          allow: [
            *auth, *catalog, *cluster, *ledger, *signin, *span, *store, *telemetry, *version, *warehouse, *webhook, *wire,
            &admin github.com/tarncatalog/tarn/internal/api/admin$,
            &gravitino github.com/tarncatalog/tarn/internal/api/gravitino$,
            &icebergrest github.com/tarncatalog/tarn/internal/api/icebergrest$,
            &nessie github.com/tarncatalog/tarn/internal/api/nessie$,
            &oauth github.com/tarncatalog/tarn/internal/api/oauth$,
            &settings github.com/tarncatalog/tarn/internal/settings$,
            &postgres github.com/tarncatalog/tarn/internal/store/postgres$,
            &sqlite github.com/tarncatalog/tarn/internal/store/sqlite$,
            &web github.com/tarncatalog/tarn/internal/web$,
          ]
        workload:
          <<: *layer
          files: ["!$test", "**/internal/workload/*"]
          allow: [&client github.com/tarncatalog/tarn/client$]
        migrate:
          <<: *layer
          files: ["!$test", "**/internal/migrate/*"]
          allow: [*client, *postgres]
        cli:
          <<: *layer
          files: ["!$test", "**/internal/cli/*"]
          allow: [
            *auth, *client, *settings, *signin, *span, *version,
            &dump github.com/tarncatalog/tarn/internal/dump$,
            &fsck github.com/tarncatalog/tarn/internal/fsck$,
            &migrate github.com/tarncatalog/tarn/internal/migrate$,
            &server github.com/tarncatalog/tarn/internal/server$,
            &workload github.com/tarncatalog/tarn/internal/workload$,
          ]
        main:
          <<: *layer
          files: ["!$test", "**/cmd/tarn/*"]
          allow: [github.com/tarncatalog/tarn/internal/cli$]
        pure:
          list-mode: lax
          files: ["!$test", "**/internal/iceberg/**"]
          deny: [{pkg: os, desc: &pure the engine does no I/O}, {pkg: net/http, desc: *pure}, {pkg: database/sql, desc: *pure}]

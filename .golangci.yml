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
    - unconvert
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point down the layers. Tests may wire up any of them.
      #
      #   cli > server > api, web > catalog > iceberg, warehouse, ledger > store
      rules:
        client:
          list-mode: lax
          files: ["${config-path}/client/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal, desc: the public package stands alone}
        workload:
          list-mode: lax
          files: ["**/internal/workload/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal, desc: it drives any catalog from outside}
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/api, desc: commands go through client or server}
            - {pkg: github.com/tarncatalog/tarn/internal/catalog, desc: commands go through client or server}
            - {pkg: github.com/tarncatalog/tarn/internal/ledger, desc: commands go through client or server}
            - {pkg: github.com/tarncatalog/tarn/internal/lock, desc: commands go through client or server}
            - {pkg: github.com/tarncatalog/tarn/internal/store, desc: commands go through client or server}
            - {pkg: github.com/tarncatalog/tarn/internal/warehouse, desc: commands go through client or server}
        server:
          list-mode: lax
          files: ["**/internal/server/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/cli, desc: imports point down}
        api:
          list-mode: lax
          files: ["**/internal/api/**", "**/internal/web/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/cli, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/server, desc: imports point down}
        api-stops-at-catalog:
          list-mode: lax
          files: ["**/internal/api/**", "**/internal/web/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/ledger, desc: go through catalog}
            - {pkg: github.com/tarncatalog/tarn/internal/lock, desc: go through catalog}
            - {pkg: github.com/tarncatalog/tarn/internal/store, desc: go through catalog}
            - {pkg: github.com/tarncatalog/tarn/internal/warehouse, desc: go through catalog}
        api-siblings:
          list-mode: lax
          files: ["**/internal/api/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/api/icebergrest, desc: protocols are independent}
            - {pkg: github.com/tarncatalog/tarn/internal/api/nessie, desc: protocols are independent}
            - {pkg: github.com/tarncatalog/tarn/internal/api/gravitino, desc: protocols are independent}
            - {pkg: github.com/tarncatalog/tarn/internal/api/admin, desc: protocols are independent}
        catalog:
          list-mode: lax
          files: ["**/internal/catalog/**", "**/internal/auth/**", "**/internal/maintain/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/cli, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/server, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/api, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/web, desc: imports point down}
        below-catalog:
          list-mode: lax
          files: ["**/internal/iceberg/**", "**/internal/warehouse/**", "**/internal/ledger/**", "**/internal/lock/**", "**/internal/store/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/cli, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/server, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/api, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/web, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/maintain, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/catalog, desc: imports point down}
            - {pkg: github.com/tarncatalog/tarn/internal/auth, desc: imports point down}
        iceberg:
          list-mode: lax
          files: ["**/internal/iceberg/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/warehouse, desc: the engine does no I/O}
            - {pkg: github.com/tarncatalog/tarn/internal/ledger, desc: the engine does no I/O}
            - {pkg: github.com/tarncatalog/tarn/internal/lock, desc: the engine does no I/O}
            - {pkg: github.com/tarncatalog/tarn/internal/store, desc: the engine does no I/O}
            - {pkg: os, desc: the engine does no I/O}
            - {pkg: net/http, desc: the engine does no I/O}
            - {pkg: database/sql, desc: the engine does no I/O}
        warehouse:
          list-mode: lax
          files: ["**/internal/warehouse/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/iceberg, desc: it knows only files}
            - {pkg: github.com/tarncatalog/tarn/internal/ledger, desc: it knows only files}
            - {pkg: github.com/tarncatalog/tarn/internal/store, desc: it knows only files}
        ledger:
          list-mode: lax
          files: ["**/internal/ledger/**", "**/internal/lock/**", "**/internal/store/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/iceberg, desc: entries are opaque here}
            - {pkg: github.com/tarncatalog/tarn/internal/warehouse, desc: entries are opaque here}
        below-ledger:
          list-mode: lax
          files: ["**/internal/lock/**", "**/internal/store/**", "!$test"]
          deny:
            - {pkg: github.com/tarncatalog/tarn/internal/ledger, desc: imports point down}

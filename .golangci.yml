version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - makezero
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: error-strings
        - name: exported
          arguments: [disable-stuttering-check]
        - name: package-comments
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
    depguard:
      # Imports point only down this list: each package is denied all those above it. Tests may use any layer.
      rules:
        demo:
          files: ["${config-path}/demo/**", "!$test"]
          deny: [&cmd {pkg: profiled/cmd}]
        host:
          files: ["${config-path}/host/**", "!$test"]
          deny: [*cmd, &demo {pkg: profiled/demo}]
        web:
          files: ["${config-path}/web/**", "!$test"]
          deny: [*cmd, *demo, &host {pkg: profiled/host}]
        api:
          files: ["${config-path}/api/**", "!$test"]
          deny: [*cmd, *demo, *host, &web {pkg: profiled/web}]
        client:
          files: ["${config-path}/client/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, &api {pkg: profiled/api}]
        service:
          files: ["${config-path}/service/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, &client {pkg: profiled/client}]
        embedded:
          files: ["${config-path}/embedded/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, &service {pkg: profiled/service}]
        clickhouse:
          files: ["${config-path}/clickhouse/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, &embedded {pkg: profiled/embedded}]
        tagload:
          files: ["${config-path}/tagload/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, {pkg: profiled/clickhouse}]
        intake:
          files: ["${config-path}/intake/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, &clickhouse {pkg: profiled/clickhouse}]
        views:
          files: ["${config-path}/views/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, {pkg: profiled/intake}]
        events:
          files: ["${config-path}/events/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, &views {pkg: profiled/views}]
        aggregate:
          files: ["${config-path}/aggregate/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, {pkg: profiled/events}]
        tagstore:
          files: ["${config-path}/tagstore/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, &events {pkg: profiled/events}]
        abswitch:
          files: ["${config-path}/abswitch/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, &tagstore {pkg: profiled/tagstore}]
        scan:
          files: ["${config-path}/scan/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, *tagstore, &abswitch {pkg: profiled/abswitch}]
        engine:
          files: ["${config-path}/engine/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, *tagstore, *abswitch, &scan {pkg: profiled/scan}]
        catalog:
          files: ["${config-path}/catalog/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, *tagstore, *abswitch, *scan, &engine {pkg: profiled/engine}]
        loader:
          files: ["${config-path}/loader/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, *tagstore, *abswitch, *scan, *engine, &catalog {pkg: profiled/catalog}]
        export:
          files: ["${config-path}/export/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, *tagstore, *abswitch, *scan, *engine, *catalog, &loader {pkg: profiled/loader}]
        wire:
          files: ["${config-path}/wire/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, *tagstore, *abswitch, *scan, *engine, *catalog, *loader, &export {pkg: profiled/export}]
        expr:
          files: ["${config-path}/expr/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, *tagstore, *abswitch, *scan, *engine, *catalog, *loader, *export, &wire {pkg: profiled/wire}]
        column:
          files: ["${config-path}/column/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, *tagstore, *abswitch, *scan, *engine, *catalog, *loader, *export, *wire, &expr {pkg: profiled/expr}]
        internal:
          files: ["${config-path}/internal/**", "!$test"]
          deny: [*cmd, *demo, *host, *web, *api, *client, *service, *embedded, *clickhouse, *views, *events, *tagstore, *abswitch, *scan, *engine, *catalog, *loader, *export, *wire, *expr, &column {pkg: profiled/column}]
        model:
          files: ["${config-path}/internal/model/**"]
          deny: [{pkg: profiled/, desc: the model must not share a mistake with the product}]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

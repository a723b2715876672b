version: "2"

run:
  tests: true

issues: {max-issues-per-linter: 0, max-same-issues: 0}

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - depguard
    - errorlint
    - lll
    - misspell
    - nilerr
    - nolintlint
    - rowserrcheck
    - unconvert
    - unparam
  settings:
    lll:
      line-length: 160
    staticcheck:
      dot-import-whitelist:
        - github.com/berth-dev/berth/internal/sandbox/sandboxtest
    depguard:
      rules:
        inward:
          files: ["**/internal/**"]
          deny:
            - {pkg: github.com/berth-dev/berth/web, desc: imports point inward}
            - {pkg: github.com/berth-dev/berth/views, desc: imports point inward}
        kinds-are-pure:
          files: ["**/internal/{pool,autoscaler,zone,runtimeclass,placement,plan,snapshot,manifest,gitops,importer,inventory,pending}/**"]
          deny:
            - {pkg: github.com/berth-dev/berth/internal/store, desc: a kind works on snapshots alone}
            - {pkg: github.com/berth-dev/berth/internal/cluster, desc: a kind works on snapshots alone}
        views-do-no-io:
          files: ["**/views/**", "!$test"]
          deny:
            - {pkg: github.com/berth-dev/berth/web, desc: web imports views}
            - {pkg: github.com/berth-dev/berth/internal/cluster, desc: "typed values in, HTML out"}
            - {pkg: github.com/labstack/echo, desc: "typed values in, HTML out"}
            - {pkg: net/http, desc: "typed values in, HTML out"}
            - {pkg: database/sql, desc: "typed values in, HTML out"}
        leaves:
          files: ["**/internal/{plan,snapshot,document,tree}/**", "!$test"]
          deny:
            - {pkg: github.com/berth-dev/berth/internal/change, desc: everything builds on these}
            - {pkg: github.com/berth-dev/berth/internal/placement, desc: everything builds on these}
            - {pkg: github.com/berth-dev/berth/internal/auth, desc: everything builds on these}
        change-knows-no-kind:
          files: ["**/internal/change/**", "!$test"]
          deny:
            - {pkg: github.com/berth-dev/berth/internal/pool, desc: kinds are registered in cmd/berth}
            - {pkg: github.com/berth-dev/berth/internal/autoscaler, desc: kinds are registered in cmd/berth}
            - {pkg: github.com/berth-dev/berth/internal/fleet, desc: kinds are registered in cmd/berth}
            - {pkg: github.com/berth-dev/berth/internal/cluster, desc: backends are too}
            - {pkg: github.com/berth-dev/berth/internal/zone, desc: kinds are registered in cmd/berth}
            - {pkg: github.com/berth-dev/berth/internal/runtimeclass, desc: kinds are registered in cmd/berth}
        no-sandbox-in-the-product:
          files: ["!$test", "!**/internal/sandbox/**"]
          deny:
            - {pkg: github.com/berth-dev/berth/internal/sandbox, desc: it is for the demo and the tests}
            - {pkg: github.com/berth-dev/berth/internal/fixture, desc: it is for the tests}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/berth-dev/berth]

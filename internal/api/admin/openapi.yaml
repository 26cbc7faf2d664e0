openapi: 3.1.0
info:
  title: Tarn's own API
  version: "1"
  description: |
    What no catalog protocol covers. Tables, views and namespaces are read and written through Iceberg REST.

    A later release may add routes, members of replies, and values of their strings. It removes and changes none.
    A body with an unknown member is refused, and so is a POST with a query.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers: [{url: ../..}]
security: [{bearer: []}, {}]
paths:
  /tarn/v1/sign-in:
    get:
      operationId: get_sign_in
      tags: [Identities]
      summary: Say how to sign in
      security: []
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [required, issuers]
                properties:
                  required: {type: boolean}
                  issuers:
                    type: array
                    items:
                      type: object
                      required: [url, audience, alias, client-id, scopes]
                      properties:
                        url: {type: string}
                        audience: {type: string}
                        alias: {type: string}
                        client-id: {type: string}
                        scopes: {type: array, items: {type: string}}
                        resource: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/nodes:
    get:
      operationId: list_nodes
      tags: [Cluster]
      summary: List the nodes
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [nodes]
                properties:
                  nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/upgrade:
    get:
      operationId: get_upgrade
      tags: [Cluster]
      summary: "Show the stored format, and what keeps it from moving on"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [format, set-by, set-at, target-format, nodes, blocking]
                properties:
                  format: {type: integer, format: int64}
                  set-by: {type: string}
                  set-at: {type: string, format: date-time}
                  target-format: {type: integer, format: int64}
                  nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
                  blocking: {type: array, items: {type: string}, description: The nodes that finalizing has to wait for}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/finalize-upgrade:
    post:
      operationId: finalize_upgrade
      tags: [Cluster]
      summary: "Switch to the newest stored format, for good"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [old-format, format]
                properties:
                  old-format: {type: integer, format: int64}
                  format: {type: integer, format: int64}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/whoami:
    get:
      operationId: whoami
      tags: [Identities]
      summary: Describe the caller
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [name, groups, roles, admin, signed-in]
                properties:
                  name: {type: string}
                  groups: {type: array, items: {type: string}}
                  roles: {type: array, items: {type: string}}
                  admin: {type: boolean}
                  signed-in: {type: boolean}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/principals:
    get:
      operationId: list_principals
      tags: [Identities]
      summary: List the principals
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [principals]
                properties:
                  principals: {type: array, items: {$ref: "#/components/schemas/HolderInfo"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/principals/{holder}":
    get:
      operationId: get_principal
      tags: [Identities]
      summary: Show a principal
      parameters: [{$ref: "#/components/parameters/holder"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/create-principal:
    post:
      operationId: create_principal
      tags: [Identities]
      summary: Create a principal
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                comment: {type: string}
                properties: {$ref: "#/components/schemas/Strings"}
                roles: {type: array, items: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/drop-principal:
    post:
      operationId: drop_principal
      tags: [Identities]
      summary: Drop a principal
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/rotate-secret:
    post:
      operationId: rotate_secret
      tags: [Identities]
      summary: Give a principal a new secret
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                grace-ms: {type: integer, format: int64, description: How long its other secrets still work}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/revoke-secret:
    post:
      operationId: revoke_secret
      tags: [Identities]
      summary: "End one secret of a principal, or all"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                id: {type: string}
                all: {type: boolean}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/groups:
    get:
      operationId: list_groups
      tags: [Identities]
      summary: List the groups
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [groups]
                properties:
                  groups: {type: array, items: {$ref: "#/components/schemas/HolderInfo"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/groups/{holder}":
    get:
      operationId: get_group
      tags: [Identities]
      summary: Show a group
      parameters: [{$ref: "#/components/parameters/holder"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/create-group:
    post:
      operationId: create_group
      tags: [Identities]
      summary: Create a group
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                comment: {type: string}
                properties: {$ref: "#/components/schemas/Strings"}
                roles: {type: array, items: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/drop-group:
    post:
      operationId: drop_group
      tags: [Identities]
      summary: Drop a group
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/roles:
    get:
      operationId: list_roles
      tags: [Identities]
      summary: List the roles
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [roles]
                properties:
                  roles: {type: array, items: {$ref: "#/components/schemas/HolderInfo"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/roles/{holder}":
    get:
      operationId: get_role
      tags: [Identities]
      summary: Show a role
      parameters: [{$ref: "#/components/parameters/holder"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/create-role:
    post:
      operationId: create_role
      tags: [Identities]
      summary: Create a role
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                comment: {type: string}
                properties: {$ref: "#/components/schemas/Strings"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/drop-role:
    post:
      operationId: drop_role
      tags: [Identities]
      summary: Drop a role
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/assign-roles:
    post:
      operationId: assign_roles
      tags: [Identities]
      summary: Give roles to a principal or a group
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, roles]
              properties:
                kind: {$ref: "#/components/schemas/HolderKind"}
                name: {type: string}
                roles: {type: array, items: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/unassign-roles:
    post:
      operationId: unassign_roles
      tags: [Identities]
      summary: Take roles from a principal or a group
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, roles]
              properties:
                kind: {$ref: "#/components/schemas/HolderKind"}
                name: {type: string}
                roles: {type: array, items: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/HolderInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/grant:
    post:
      operationId: grant
      tags: [Grants]
      summary: Grant privileges
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: ["on", to, privileges]
              properties:
                "on": {$ref: "#/components/schemas/Securable"}
                to: {$ref: "#/components/schemas/Holder"}
                privileges: {type: array, items: {$ref: "#/components/schemas/Privilege"}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/revoke:
    post:
      operationId: revoke
      tags: [Grants]
      summary: "Revoke some privileges, or all"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: ["on", from]
              properties:
                "on": {$ref: "#/components/schemas/Securable"}
                from: {$ref: "#/components/schemas/Holder"}
                privileges: {type: array, items: {$ref: "#/components/schemas/Privilege"}}
                all: {type: boolean}
                id: {type: string, description: "The object's id, which reaches an entry that is gone"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/grants-on:
    get:
      operationId: list_grants_on
      tags: [Grants]
      summary: List the grants on an object
      parameters:
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/Kind"}, description: Needed for all but an entry}
        - {name: catalog, in: query, schema: {type: string}, description: Needed for all but a metalake}
        - {name: name, in: query, schema: {type: string}, description: "Of a metalake, a branch or a tag"}
        - {name: path, in: query, schema: {$ref: "#/components/schemas/Path"}, description: Of an entry}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}, description: Where to find the entry}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [grants]
                properties:
                  grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/grants-to:
    get:
      operationId: list_grants_to
      tags: [Grants]
      summary: List the grants to a holder
      parameters:
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/HolderKind"}}
        - {name: name, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [grants]
                properties:
                  grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/access:
    get:
      operationId: explain_access
      tags: [Grants]
      summary: "Say whether someone has a privilege, and why"
      parameters:
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/Kind"}, description: Needed for all but an entry}
        - {name: catalog, in: query, schema: {type: string}, description: Needed for all but a metalake}
        - {name: name, in: query, schema: {type: string}, description: "Of a metalake, a branch or a tag"}
        - {name: path, in: query, schema: {$ref: "#/components/schemas/Path"}, description: Of an entry}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}, description: Where to find the entry}
        - {name: privilege, in: query, required: true, schema: {$ref: "#/components/schemas/Privilege"}}
        - {name: principal, in: query, schema: {type: string}, description: The default is the caller}
        - {name: group, in: query, schema: {type: array, items: {type: string}}, description: The groups that their OIDC token would list}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [allowed, principal, groups, roles, "on", reasons]
                properties:
                  allowed: {type: boolean}
                  principal: {type: string}
                  groups: {type: array, items: {type: string}}
                  roles: {type: array, items: {type: string}}
                  "on": {$ref: "#/components/schemas/FoundSecurable"}
                  reasons: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/metalakes:
    get:
      operationId: list_metalakes
      tags: [Metalakes]
      summary: List the metalakes
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [metalakes]
                properties:
                  metalakes: {type: array, items: {$ref: "#/components/schemas/Metalake"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/metalakes/{metalake}":
    get:
      operationId: get_metalake
      tags: [Metalakes]
      summary: Show a metalake
      parameters: [{$ref: "#/components/parameters/metalake"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Metalake"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/create-metalake:
    post:
      operationId: create_metalake
      tags: [Metalakes]
      summary: Create a metalake
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                comment: {type: string}
                properties: {$ref: "#/components/schemas/Strings"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Metalake"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/alter-metalake:
    post:
      operationId: alter_metalake
      tags: [Metalakes]
      summary: Change a metalake's comment or properties
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                comment: {type: string, description: Replaces the comment}
                set: {$ref: "#/components/schemas/Strings", description: Properties to set}
                remove: {type: array, items: {type: string}, description: Keys of properties to remove}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Metalake"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/rename-metalake:
    post:
      operationId: rename_metalake
      tags: [Metalakes]
      summary: Rename a metalake
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, to]
              properties:
                name: {type: string}
                to: {type: string}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/enable-metalake:
    post:
      operationId: enable_metalake
      tags: [Metalakes]
      summary: Enable or disable a metalake
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, enabled]
              properties:
                name: {type: string}
                enabled: {type: boolean}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/drop-metalake:
    post:
      operationId: drop_metalake
      tags: [Metalakes]
      summary: Drop a metalake
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                force: {type: boolean, description: "Even if it is enabled, or holds something"}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/set-metalake-owner:
    post:
      operationId: set_metalake_owner
      tags: [Metalakes]
      summary: Give a metalake another owner
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, owner]
              properties:
                name: {type: string}
                owner: {$ref: "#/components/schemas/Owner"}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/metalakes/{metalake}/labels":
    get:
      operationId: list_labels
      tags: [Labels]
      summary: List the labels of a metalake
      parameters: [{$ref: "#/components/parameters/metalake"}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [labels]
                properties:
                  labels: {type: array, items: {$ref: "#/components/schemas/Label"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/metalakes/{metalake}/labels/{label}":
    get:
      operationId: get_label
      tags: [Labels]
      summary: Show a label
      parameters: [{$ref: "#/components/parameters/metalake"}, {$ref: "#/components/parameters/label"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Label"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/create-label:
    post:
      operationId: create_label
      tags: [Labels]
      summary: Create a label
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [metalake, name]
              properties:
                metalake: {type: string}
                name: {type: string}
                comment: {type: string}
                properties: {$ref: "#/components/schemas/Strings"}
                allowed-values: {type: array, items: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Label"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/alter-label:
    post:
      operationId: alter_label
      tags: [Labels]
      summary: Change a label's comment or properties
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [metalake, name]
              properties:
                metalake: {type: string}
                name: {type: string}
                comment: {type: string, description: Replaces the comment}
                set: {$ref: "#/components/schemas/Strings", description: Properties to set}
                remove: {type: array, items: {type: string}, description: Keys of properties to remove}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Label"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/rename-label:
    post:
      operationId: rename_label
      tags: [Labels]
      summary: Rename a label
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [metalake, name, to]
              properties:
                metalake: {type: string}
                name: {type: string}
                to: {type: string}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/drop-label:
    post:
      operationId: drop_label
      tags: [Labels]
      summary: Drop a label
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [metalake, name]
              properties:
                metalake: {type: string}
                name: {type: string}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/set-label-owner:
    post:
      operationId: set_label_owner
      tags: [Labels]
      summary: Give a label another owner
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [metalake, name, owner]
              properties:
                metalake: {type: string}
                name: {type: string}
                owner: {$ref: "#/components/schemas/Owner"}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/metalakes/{metalake}/catalogs":
    get:
      operationId: list_catalogs
      tags: [Catalogs]
      summary: List the catalogs of a metalake
      parameters: [{$ref: "#/components/parameters/metalake"}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [catalogs]
                properties:
                  catalogs: {type: array, items: {$ref: "#/components/schemas/Catalog"}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/create-catalog:
    post:
      operationId: create_catalog
      tags: [Catalogs]
      summary: Create a catalog
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, description: "As [metalake.]catalog"}
                comment: {type: string}
                properties: {$ref: "#/components/schemas/Strings"}
                type: {$ref: "#/components/schemas/CatalogType"}
                location: {type: string, description: Where new tables and filesets go}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Catalog"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/alter-catalog:
    post:
      operationId: alter_catalog
      tags: [Catalogs]
      summary: Change a catalog's comment or properties
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, description: "As [metalake.]catalog"}
                comment: {type: string, description: Replaces the comment}
                set: {$ref: "#/components/schemas/Strings", description: Properties to set}
                remove: {type: array, items: {type: string}, description: Keys of properties to remove}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Catalog"}}}}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/rename-catalog:
    post:
      operationId: rename_catalog
      tags: [Catalogs]
      summary: Rename a catalog
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, to]
              properties:
                name: {type: string, description: "As [metalake.]catalog"}
                to: {type: string}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/enable-catalog:
    post:
      operationId: enable_catalog
      tags: [Catalogs]
      summary: Enable or disable a catalog
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, enabled]
              properties:
                name: {type: string, description: "As [metalake.]catalog"}
                enabled: {type: boolean}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /tarn/v1/drop-catalog:
    post:
      operationId: drop_catalog
      tags: [Catalogs]
      summary: Drop a catalog
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, description: "As [metalake.]catalog"}
                force: {type: boolean, description: "Even if it is enabled, or holds something"}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}":
    get:
      operationId: get_catalog
      tags: [Catalogs]
      summary: Show a catalog and its settings
      parameters: [{$ref: "#/components/parameters/catalog"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/CatalogInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/configure":
    post:
      operationId: configure_catalog
      tags: [Catalogs]
      summary: "Change the clean-up mode, or unchecked-pointers, or the storage settings"
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                cleanup: {$ref: "#/components/schemas/CleanupMode"}
                unchecked-pointers: {type: boolean}
                storage-access: {type: string, enum: [vend, sign, "off"]}
                sts-role: {type: string}
                storage-delete: {type: boolean}
                author: {type: string, description: Who the client says is writing}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/refs":
    get:
      operationId: list_refs
      tags: [Refs]
      summary: List branches and tags
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/RefKind"}}
        - {$ref: "#/components/parameters/pageSize"}
        - {$ref: "#/components/parameters/pageToken"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [refs]
                properties:
                  refs: {type: array, items: {$ref: "#/components/schemas/Ref"}}
                  next-page-token: {type: string, description: Left out of the last page}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/refs/{ref}":
    get:
      operationId: get_ref
      tags: [Refs]
      summary: Show a branch or a tag
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/ref"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Ref"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/create-ref":
    post:
      operationId: create_ref
      tags: [Refs]
      summary: Create a branch or a tag
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, kind]
              properties:
                name: {type: string}
                kind: {$ref: "#/components/schemas/RefKind"}
                from: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/RefChange"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/reset-ref":
    post:
      operationId: reset_ref
      tags: [Refs]
      summary: Move a branch or a tag
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, to]
              properties:
                name: {type: string}
                to: {$ref: "#/components/schemas/Revision"}
                kind: {$ref: "#/components/schemas/RefKind"}
                expected-head: {type: string, description: "The commit that it must be at, or at least 8 digits of it"}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/RefChange"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/delete-ref":
    post:
      operationId: delete_ref
      tags: [Refs]
      summary: Delete a branch or a tag
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                kind: {$ref: "#/components/schemas/RefKind"}
                expected-head: {type: string, description: "The commit that it must be at, or at least 8 digits of it"}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/RefChange"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/restore-ref":
    post:
      operationId: restore_ref
      tags: [Refs]
      summary: Bring back a deleted branch or tag
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/RefChange"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/ref-log":
    get:
      operationId: get_ref_log
      tags: [Refs]
      summary: "List changes to refs and settings, newest first"
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: name, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/pageSize"}
        - {$ref: "#/components/parameters/pageToken"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [events]
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/RefEvent"}}
                  next-page-token: {type: string, description: Left out of the last page}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/log":
    get:
      operationId: get_log
      tags: [Refs]
      summary: "List commits along first parents, newest first"
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {$ref: "#/components/parameters/pageSize"}
        - {$ref: "#/components/parameters/pageToken"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [commits]
                properties:
                  commits: {type: array, items: {$ref: "#/components/schemas/Commit"}}
                  next-page-token: {type: string, description: Left out of the last page}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/diff":
    get:
      operationId: get_diff
      tags: [Refs]
      summary: "Compare two revisions, down to columns"
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: from, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {name: to, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {$ref: "#/components/parameters/pageSize"}
        - {$ref: "#/components/parameters/pageToken"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [changes, from, to]
                properties:
                  changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
                  from: {$ref: "#/components/schemas/CommitID"}
                  to: {$ref: "#/components/schemas/CommitID"}
                  next-page-token: {type: string, description: Left out of the last page}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/search":
    get:
      operationId: search
      tags: [Catalogs]
      summary: "Search names, columns, comments and labels"
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: text, in: query, required: true, schema: {type: string}}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {$ref: "#/components/parameters/pageSize"}
        - {$ref: "#/components/parameters/pageToken"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [hits]
                properties:
                  hits:
                    type: array
                    items:
                      type: object
                      required: [kind, path, in-name, in-comment, columns, labels]
                      properties:
                        kind: {$ref: "#/components/schemas/Kind"}
                        path: {$ref: "#/components/schemas/Path"}
                        in-name: {type: boolean}
                        in-comment: {type: boolean}
                        columns: {type: array, items: {type: string}}
                        labels: {type: array, items: {type: string}}
                  next-page-token: {type: string, description: Left out of the last page}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/merge":
    post:
      operationId: merge
      tags: [Refs]
      summary: Merge a revision into a branch
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [source]
              properties:
                source: {$ref: "#/components/schemas/Revision"}
                combine-appends: {type: boolean, description: Replay the source's appends on tables that both sides changed}
                into: {type: string, description: The branch to write}
                dry-run: {type: boolean, description: "Apply nothing, and answer as a real run would"}
                expected-head: {type: string, description: "The commit that the branch must be at, or at least 8 digits of it"}
                ours: {type: array, items: {$ref: "#/components/schemas/Path"}, description: Conflicts that go to the written branch}
                theirs: {type: array, items: {$ref: "#/components/schemas/Path"}, description: Conflicts that go to what comes in}
                default-side: {$ref: "#/components/schemas/Side"}
                message: {type: string}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/MergeResult"}}}}
        default: {$ref: "#/components/responses/MergeRefusal"}
  "/tarn/v1/catalogs/{catalog}/cherry-pick":
    post:
      operationId: cherry_pick
      tags: [Refs]
      summary: Apply some commits to a branch
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [commits]
              properties:
                commits: {type: array, items: {$ref: "#/components/schemas/Revision"}}
                into: {type: string, description: The branch to write}
                dry-run: {type: boolean, description: "Apply nothing, and answer as a real run would"}
                expected-head: {type: string, description: "The commit that the branch must be at, or at least 8 digits of it"}
                ours: {type: array, items: {$ref: "#/components/schemas/Path"}, description: Conflicts that go to the written branch}
                theirs: {type: array, items: {$ref: "#/components/schemas/Path"}, description: Conflicts that go to what comes in}
                default-side: {$ref: "#/components/schemas/Side"}
                message: {type: string}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/MergeResult"}}}}
        default: {$ref: "#/components/responses/MergeRefusal"}
  "/tarn/v1/catalogs/{catalog}/revert":
    post:
      operationId: revert
      tags: [Refs]
      summary: Undo a commit on a branch
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [commit]
              properties:
                commit: {$ref: "#/components/schemas/Revision"}
                into: {type: string, description: The branch to write}
                dry-run: {type: boolean, description: "Apply nothing, and answer as a real run would"}
                expected-head: {type: string, description: "The commit that the branch must be at, or at least 8 digits of it"}
                ours: {type: array, items: {$ref: "#/components/schemas/Path"}, description: Conflicts that go to the written branch}
                theirs: {type: array, items: {$ref: "#/components/schemas/Path"}, description: Conflicts that go to what comes in}
                default-side: {$ref: "#/components/schemas/Side"}
                message: {type: string}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/MergeResult"}}}}
        default: {$ref: "#/components/responses/MergeRefusal"}
  "/tarn/v1/catalogs/{catalog}/migrate":
    post:
      operationId: migrate
      tags: [Catalogs]
      summary: "Bring in a namespace, a table or a view as another catalog has it"
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kind, path]
              properties:
                kind: {type: string, enum: [namespace, table, view]}
                path: {$ref: "#/components/schemas/Path"}
                metadata-location: {type: string}
                properties: {$ref: "#/components/schemas/Strings", description: A namespace's}
                ref: {$ref: "#/components/schemas/Revision"}
                dry-run: {type: boolean}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [outcome]
                properties:
                  outcome: {type: string}
                  reason: {type: string}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/drop-namespace-tree":
    post:
      operationId: drop_namespace_tree
      tags: [Catalogs]
      summary: Drop a namespace and all that it holds
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path]
              properties:
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/dropped":
    get:
      operationId: list_dropped
      tags: [Dropped entries]
      summary: List what can be undropped
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: kind, in: query, required: true, schema: {$ref: "#/components/schemas/Kind"}}
        - {name: path, in: query, schema: {$ref: "#/components/schemas/Path"}, description: A namespace}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {$ref: "#/components/parameters/pageSize"}
        - {$ref: "#/components/parameters/pageToken"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [dropped]
                properties:
                  dropped: {type: array, items: {$ref: "#/components/schemas/Dropped"}}
                  next-page-token: {type: string, description: Left out of the last page}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/undrop":
    post:
      operationId: undrop
      tags: [Dropped entries]
      summary: Bring back a dropped entry
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kind, path]
              properties:
                kind: {$ref: "#/components/schemas/Kind"}
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                id: {type: string, description: Of several that had the name}
                as: {$ref: "#/components/schemas/Path"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [path, id, inside, left]
                properties:
                  path: {$ref: "#/components/schemas/Path"}
                  id: {type: string}
                  inside: {type: integer, format: int64, description: How many of a namespace's entries came back}
                  left: {type: integer, format: int64, description: How many did not}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/purge-dropped":
    post:
      operationId: purge_dropped
      tags: [Dropped entries]
      summary: Let a dropped entry's files go
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kind, path]
              properties:
                kind: {$ref: "#/components/schemas/Kind"}
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                id: {type: string, description: Of several that had the name}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Dropped"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/set-retention":
    post:
      operationId: set_retention
      tags: [Dropped entries]
      summary: Say how long dropped and purged entries stay; 0 switches one off
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                purge-hold-ms: {type: integer, format: int64}
                purge-after-ms: {type: integer, format: int64}
                author: {type: string, description: Who the client says is writing}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/assets":
    get:
      operationId: list_assets
      tags: [Assets]
      summary: "List the filesets, topics or models in a namespace"
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: kind, in: query, required: true, schema: {$ref: "#/components/schemas/AssetKind"}}
        - {name: path, in: query, required: true, schema: {$ref: "#/components/schemas/Path"}}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {$ref: "#/components/parameters/pageSize"}
        - {$ref: "#/components/parameters/pageToken"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [names]
                properties:
                  names: {type: array, items: {type: string}}
                  next-page-token: {type: string, description: Left out of the last page}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/asset":
    get:
      operationId: get_asset
      tags: [Assets]
      summary: "Show a fileset, a topic or a model"
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: kind, in: query, required: true, schema: {$ref: "#/components/schemas/AssetKind"}}
        - {name: path, in: query, required: true, schema: {$ref: "#/components/schemas/Path"}}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/create-asset":
    post:
      operationId: create_asset
      tags: [Assets]
      summary: "Create a fileset, a topic or a model"
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kind, path]
              properties:
                kind: {$ref: "#/components/schemas/AssetKind"}
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                comment: {type: string}
                properties: {$ref: "#/components/schemas/Strings"}
                storage: {$ref: "#/components/schemas/Storage", description: A fileset without it is managed}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/alter-asset":
    post:
      operationId: alter_asset
      tags: [Assets]
      summary: Change an asset's comment or properties
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kind, path]
              properties:
                kind: {$ref: "#/components/schemas/AssetKind"}
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                comment: {type: string, description: Replaces the comment}
                set: {$ref: "#/components/schemas/Strings", description: Properties to set}
                remove: {type: array, items: {type: string}, description: Keys of properties to remove}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/rename-asset":
    post:
      operationId: rename_asset
      tags: [Assets]
      summary: Rename an asset
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kind, path, to]
              properties:
                kind: {$ref: "#/components/schemas/AssetKind"}
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                to: {$ref: "#/components/schemas/Path"}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/drop-asset":
    post:
      operationId: drop_asset
      tags: [Assets]
      summary: Drop an asset
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kind, path]
              properties:
                kind: {$ref: "#/components/schemas/AssetKind"}
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/files":
    get:
      operationId: list_files
      tags: [Assets]
      summary: List a directory of a fileset
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: path, in: query, required: true, schema: {$ref: "#/components/schemas/Path"}}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {name: location, in: query, schema: {type: string}, description: Its name}
        - {name: file, in: query, schema: {type: string}, description: A path within it}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [files]
                properties:
                  files:
                    type: array
                    items:
                      type: object
                      required: [name, directory, bytes, modified]
                      properties:
                        name: {type: string}
                        directory: {type: boolean}
                        bytes: {type: integer, format: int64}
                        modified: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/file-location":
    get:
      operationId: locate_file
      tags: [Assets]
      summary: Give the URI of a file in a fileset
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: path, in: query, required: true, schema: {$ref: "#/components/schemas/Path"}}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {name: location, in: query, schema: {type: string}, description: Its name}
        - {name: file, in: query, schema: {type: string}, description: A path within it}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [uri]
                properties:
                  uri: {type: string}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/versions":
    get:
      operationId: list_versions
      tags: [Assets]
      summary: "List a model's versions, oldest first"
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: path, in: query, required: true, schema: {$ref: "#/components/schemas/Path"}}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [versions]
                properties:
                  versions: {type: array, items: {$ref: "#/components/schemas/Version"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/version":
    get:
      operationId: get_version
      tags: [Assets]
      summary: Show a version of a model
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: path, in: query, required: true, schema: {$ref: "#/components/schemas/Path"}}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {name: version, in: query, required: true, schema: {type: string}, description: A number or an alias}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/add-version":
    post:
      operationId: add_version
      tags: [Assets]
      summary: Add a version to a model
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path, uris]
              properties:
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                uris: {$ref: "#/components/schemas/Strings", description: "URIs, by name"}
                aliases: {type: array, items: {type: string}}
                move-aliases: {type: boolean, description: Take each alias from the version that has it}
                comment: {type: string}
                properties: {$ref: "#/components/schemas/Strings"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/alter-version":
    post:
      operationId: alter_version
      tags: [Assets]
      summary: Change a version of a model
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path, version]
              properties:
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                version: {type: string, description: A number or an alias}
                comment: {type: string, description: Replaces the comment}
                set: {$ref: "#/components/schemas/Strings", description: Properties to set}
                remove: {type: array, items: {type: string}, description: Keys of properties to remove}
                uris: {$ref: "#/components/schemas/Strings", description: "URIs, by name"}
                aliases: {type: array, items: {type: string}}
                move-aliases: {type: boolean, description: Take each alias from the version that has it}
                remove-uris: {type: array, items: {type: string}}
                remove-aliases: {type: array, items: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/drop-version":
    post:
      operationId: drop_version
      tags: [Assets]
      summary: Drop a version of a model
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path, version]
              properties:
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                version: {type: string, description: A number or an alias}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/labels":
    get:
      operationId: get_applied_labels
      tags: [Labels]
      summary: "List the labels on an object, inherited ones too"
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: path, in: query, schema: {$ref: "#/components/schemas/Path"}, description: The default is the catalog}
        - {name: column, in: query, schema: {type: string}}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [labels]
                properties:
                  labels: {type: array, items: {$ref: "#/components/schemas/AppliedLabel"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/labelled":
    get:
      operationId: list_labelled
      tags: [Labels]
      summary: List each place where a label is applied
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: label, in: query, required: true, schema: {type: string}}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [labels]
                properties:
                  labels: {type: array, items: {$ref: "#/components/schemas/AppliedLabel"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/add-label":
    post:
      operationId: add_label
      tags: [Labels]
      summary: Put a label on an object
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path, label]
              properties:
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                label: {type: string}
                values: {type: array, items: {type: string}}
                column: {type: string}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/remove-label":
    post:
      operationId: remove_label
      tags: [Labels]
      summary: "Take a label, or some of its values, off an object"
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path, label]
              properties:
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                label: {type: string}
                values: {type: array, items: {type: string}}
                column: {type: string}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/owner":
    get:
      operationId: get_owner
      tags: [Grants]
      summary: Show the owner of a catalog or an entry
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: path, in: query, schema: {$ref: "#/components/schemas/Path"}, description: The default is the catalog}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/set-owner":
    post:
      operationId: set_owner
      tags: [Grants]
      summary: Give a catalog or an entry another owner
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path, owner]
              properties:
                path: {$ref: "#/components/schemas/Path"}
                ref: {$ref: "#/components/schemas/Revision"}
                author: {type: string, description: Who the client says is writing}
                owner: {$ref: "#/components/schemas/Owner"}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/matches":
    get:
      operationId: list_matches
      tags: [Bulk changes and rules]
      summary: List the entries for which a condition holds
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: where, in: query, required: true, schema: {type: string}, description: A CEL condition}
        - {name: ref, in: query, schema: {$ref: "#/components/schemas/Revision"}}
        - {$ref: "#/components/parameters/pageSize"}
        - {$ref: "#/components/parameters/pageToken"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [matches, scan]
                properties:
                  matches: {type: array, items: {$ref: "#/components/schemas/Match"}}
                  scan: {type: string, description: The same on every page}
                  next-page-token: {type: string, description: Left out of the last page}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/explain-bulk":
    post:
      operationId: explain_bulk
      tags: [Bulk changes and rules]
      summary: "Check a bulk change, and say how it would run"
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/BulkChange"}}}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [in-sql, reads, batch-size]
                properties:
                  in-sql: {type: array, items: {type: string}}
                  reads: {type: array, items: {type: string}}
                  batch-size: {type: integer, format: int64}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/start-bulk":
    post:
      operationId: start_bulk
      tags: [Bulk changes and rules]
      summary: "Record a run, and change no entry yet"
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/BulkChange"}}}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [id]
                properties:
                  id: {type: string}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/continue-bulk":
    post:
      operationId: continue_bulk
      tags: [Bulk changes and rules]
      summary: Work on a run for about a second
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id]
              properties:
                id: {type: string}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/BulkRun"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/bulk":
    get:
      operationId: get_bulk
      tags: [Bulk changes and rules]
      summary: Show a run
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: id, in: query, required: true, schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/BulkRun"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/start-gc":
    post:
      operationId: start_gc
      tags: [Clean-up]
      summary: Queue a clean-up
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [dry-run]
              properties:
                dry-run: {type: boolean}
                path: {$ref: "#/components/schemas/Path", description: The default is the whole catalog}
                older-than-ms: {type: integer, format: int64, description: The age of what may go; 7 days by default}
                rate: {type: integer, format: int64, description: Files deleted in a second}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/schedule-gc":
    post:
      operationId: schedule_gc
      tags: [Clean-up]
      summary: Have the server clean the catalog by itself
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [every-ms]
              properties:
                every-ms: {type: integer, format: int64, description: "0 removes the schedule"}
                older-than-ms: {type: integer, format: int64, description: The age of what may go; 7 days by default}
                rate: {type: integer, format: int64, description: Files deleted in a second}
                author: {type: string, description: Who the client says is writing}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/allow-gc":
    post:
      operationId: allow_gc
      tags: [Clean-up]
      summary: "Remove a table's own gc.enabled=false on every branch"
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path]
              properties:
                path: {$ref: "#/components/schemas/Path"}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [branches]
                properties:
                  branches: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/jobs":
    get:
      operationId: list_jobs
      tags: [Clean-up]
      summary: List the newest 100 jobs
      parameters: [{$ref: "#/components/parameters/catalog"}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [jobs]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/job":
    get:
      operationId: get_job
      tags: [Clean-up]
      summary: Show a job
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: id, in: query, required: true, schema: {type: integer, format: int64}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/cancel-job":
    post:
      operationId: cancel_job
      tags: [Clean-up]
      summary: End a job
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id]
              properties:
                id: {type: integer, format: int64}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/rules":
    get:
      operationId: list_rules
      tags: [Bulk changes and rules]
      summary: List the rules
      parameters: [{$ref: "#/components/parameters/catalog"}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [rules]
                properties:
                  rules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/add-rule":
    post:
      operationId: add_rule
      tags: [Bulk changes and rules]
      summary: Add a rule that refuses or edits writes
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, when]
              properties:
                name: {type: string}
                when: {type: string, description: A CEL condition}
                refuse: {type: string, description: The message with which to refuse}
                set: {$ref: "#/components/schemas/Strings", description: Properties to set}
                set-expr: {$ref: "#/components/schemas/Strings", description: "Properties to set, each to a CEL expression's value"}
                remove: {type: array, items: {type: string}, description: Keys of properties to remove}
                author: {type: string, description: Who the client says is writing}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/remove-rule":
    post:
      operationId: remove_rule
      tags: [Bulk changes and rules]
      summary: Remove a rule
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                author: {type: string, description: Who the client says is writing}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/events":
    get:
      operationId: watch
      tags: [Change feed]
      summary: "Follow commits and changes to refs, as server-sent events"
      parameters:
        - {$ref: "#/components/parameters/catalog"}
        - {name: branch, in: query, schema: {type: string}, description: Leaves out every other ref}
        - {name: cursor, in: query, schema: {type: string}, description: From an earlier event. The Last-Event-ID header overrides it}
      responses:
        "200": {description: A stream without end. The data of each message is an Event, content: {text/event-stream: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/webhooks":
    get:
      operationId: list_webhooks
      tags: [Change feed]
      summary: List the webhooks
      parameters: [{$ref: "#/components/parameters/catalog"}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [webhooks]
                properties:
                  webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/add-webhook":
    post:
      operationId: add_webhook
      tags: [Change feed]
      summary: "Have each event sent to a URL, as a signed CloudEvent"
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, url]
              properties:
                name: {type: string}
                url: {type: string}
                branch: {type: string}
                author: {type: string, description: Who the client says is writing}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/tarn/v1/catalogs/{catalog}/remove-webhook":
    post:
      operationId: remove_webhook
      tags: [Change feed]
      summary: Remove a webhook
      parameters: [{$ref: "#/components/parameters/catalog"}, {$ref: "#/components/parameters/idempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                author: {type: string, description: Who the client says is writing}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes: {bearer: {type: http, scheme: bearer, description: "From POST /v1/oauth/tokens, or from a trusted OIDC issuer"}}
  parameters:
    metalake: {name: metalake, in: path, required: true, schema: {type: string}, description: Its name}
    catalog: {name: catalog, in: path, required: true, schema: {type: string}, description: "As [metalake.]catalog, or ~ for the default one"}
    ref: {name: ref, in: path, required: true, schema: {type: string}, description: A branch's or a tag's name}
    label: {name: label, in: path, required: true, schema: {type: string}, description: Its name}
    holder: {name: holder, in: path, required: true, schema: {type: string}, description: Its name}
    pageSize: {name: pageSize, in: query, schema: {type: integer, minimum: 1, default: 100}, description: "A page has at most 1000 items, and may be empty and not the last"}
    pageToken: {name: pageToken, in: query, schema: {type: string}, description: The next-page-token of the page before}
    idempotencyKey: {name: Idempotency-Key, in: header, schema: {type: string}, description: A repeat under the same key gets the first answer}
  responses:
    Error: {description: After a 4xx or a 503 nothing was applied. After a 500 it is not known, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    MergeRefusal:
      description: After a 4xx or a 503 nothing was applied. After a 500 it is not known
      content: {application/json: {schema: {$ref: "#/components/schemas/MergeRefusal"}}}
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/Problem"}
    Problem:
      type: object
      required: [message, type, code]
      properties:
        message: {type: string, description: For people}
        type: {type: string, description: Such as NoSuchRefException. It never changes}
        code: {type: integer, format: int64, description: The status}
    Path: {type: array, items: {type: string}, description: "The levels of a namespace, and then perhaps a name in it"}
    Strings: {type: object, additionalProperties: {type: string}}
    Revision: {type: string, description: "A branch, a tag or a commit, as in main, main~3 or a commit's id. The default is the default branch"}
    CommitID: {type: string, pattern: "^[0-9a-f]+$"}
    Kind: {type: string, description: "One of metalake, catalog, branch, tag, namespace, table, view, fileset, topic, model and column. More may be added"}
    AssetKind: {type: string, enum: [fileset, topic, model]}
    RefKind: {type: string, enum: [branch, tag]}
    HolderKind: {type: string, enum: [principal, group, role]}
    CatalogType: {type: string, enum: [relational, fileset, messaging, model]}
    CleanupMode: {type: string, enum: [engines, tarn], description: Who may delete old files}
    Side: {type: string, enum: [ours, theirs]}
    Privilege: {type: string, description: "One of use, browse, read, write, create, drop, branch and manage"}
    Node:
      type: object
      required: [name, url, state, leader, version, reads, locks, started, lag-commits, lag-ms, heartbeat-age-ms, oldest-format, newest-format]
      properties:
        name: {type: string}
        url: {type: string}
        state: {type: string}
        leader: {type: boolean}
        version: {type: string}
        reads: {type: string}
        locks: {type: string}
        started: {type: string, format: date-time}
        lag-commits: {type: integer, format: int64}
        lag-ms: {type: integer, format: int64}
        heartbeat-age-ms: {type: integer, format: int64}
        oldest-format: {type: integer, format: int64}
        newest-format: {type: integer, format: int64}
    Owner:
      type: object
      description: A request that leaves out the kind means a principal
      required: [name]
      properties:
        kind: {type: string, enum: [principal, group]}
        name: {type: string}
    Holder:
      type: object
      description: "A principal, a group or a role. A request may leave out the kind if only one has the name"
      required: [name]
      properties:
        kind: {$ref: "#/components/schemas/HolderKind"}
        name: {type: string}
    HolderInfo:
      type: object
      required: [kind, name, roles, secrets, properties]
      properties:
        kind: {$ref: "#/components/schemas/HolderKind"}
        name: {type: string}
        roles: {type: array, items: {type: string}}
        secrets:
          type: array
          items:
            type: object
            required: [id, created]
            properties:
              id: {type: string}
              created: {type: string, format: date-time}
              expires: {type: string, format: date-time}
        secret: {type: string, description: Only in the reply that makes it}
        comment: {type: string}
        properties: {$ref: "#/components/schemas/Strings"}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
    Securable:
      type: object
      description: What takes grants
      properties:
        kind: {$ref: "#/components/schemas/Kind", description: Needed for all but an entry}
        catalog: {type: string, description: Needed for all but a metalake}
        name: {type: string, description: "Of a metalake, a branch or a tag"}
        path: {$ref: "#/components/schemas/Path", description: Of an entry}
        ref: {$ref: "#/components/schemas/Revision", description: Where to find the entry}
    FoundSecurable:
      type: object
      required: [kind, id]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        catalog: {type: string}
        name: {type: string}
        path: {$ref: "#/components/schemas/Path"}
        id: {type: string}
        gone: {type: boolean, description: The entry is not on the default branch}
    Grant:
      type: object
      required: ["on", to, privileges]
      properties:
        "on": {$ref: "#/components/schemas/FoundSecurable"}
        to: {$ref: "#/components/schemas/Holder"}
        privileges: {type: array, items: {$ref: "#/components/schemas/Privilege"}}
    Metalake:
      type: object
      required: [name, enabled, owner, properties]
      properties:
        name: {type: string}
        enabled: {type: boolean}
        owner: {$ref: "#/components/schemas/Owner"}
        comment: {type: string}
        properties: {$ref: "#/components/schemas/Strings"}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
    Label:
      type: object
      required: [name, owner, properties]
      properties:
        name: {type: string}
        allowed-values: {type: array, items: {type: string}}
        owner: {$ref: "#/components/schemas/Owner"}
        comment: {type: string}
        properties: {$ref: "#/components/schemas/Strings"}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
    AppliedLabel:
      type: object
      required: [label, values, "on"]
      properties:
        label: {type: string}
        values: {type: array, items: {type: string}}
        "on":
          type: object
          required: [kind, path]
          properties:
            kind: {$ref: "#/components/schemas/Kind"}
            path: {$ref: "#/components/schemas/Path"}
            column: {type: string}
    Catalog:
      type: object
      required: [name, type, location, enabled, properties]
      properties:
        name: {type: string, description: As metalake.catalog}
        type: {$ref: "#/components/schemas/CatalogType"}
        location: {type: string}
        enabled: {type: boolean}
        comment: {type: string}
        properties: {$ref: "#/components/schemas/Strings"}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
    CatalogInfo:
      type: object
      required: [name, type, location, enabled, properties, default-branch, cleanup, unchecked-pointers, storage-access, storage-delete]
      properties:
        name: {type: string, description: As metalake.catalog}
        type: {$ref: "#/components/schemas/CatalogType"}
        location: {type: string}
        enabled: {type: boolean}
        comment: {type: string}
        properties: {$ref: "#/components/schemas/Strings"}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        default-branch: {type: string}
        cleanup: {$ref: "#/components/schemas/CleanupMode"}
        horizon: {$ref: "#/components/schemas/CommitID"}
        unchecked-pointers: {type: boolean}
        storage-access: {type: string, enum: [vend, sign, "off"]}
        sts-role: {type: string}
        storage-delete: {type: boolean}
        purge-hold-ms: {type: integer, format: int64}
        purge-after-ms: {type: integer, format: int64}
        gc-schedule:
          type: object
          required: [every-ms]
          properties:
            every-ms: {type: integer, format: int64}
            older-than-ms: {type: integer, format: int64, description: The age of what may go; 7 days by default}
            rate: {type: integer, format: int64, description: Files deleted in a second}
    Ref:
      type: object
      required: [name, kind, head, default]
      properties:
        name: {type: string}
        kind: {$ref: "#/components/schemas/RefKind"}
        head: {$ref: "#/components/schemas/CommitID"}
        default: {type: boolean}
    RefChange:
      type: object
      required: [name, kind, head, default]
      properties:
        name: {type: string}
        kind: {$ref: "#/components/schemas/RefKind"}
        head: {$ref: "#/components/schemas/CommitID"}
        default: {type: boolean}
        old-head: {$ref: "#/components/schemas/CommitID"}
        switched-cleanup: {$ref: "#/components/schemas/CleanupMode"}
    RefEvent:
      type: object
      required: [number, time, author, principal, message, action]
      properties:
        number: {type: integer, format: int64}
        time: {type: string, format: date-time}
        author: {type: string}
        principal: {type: string}
        message: {type: string}
        action: {type: string}
        name: {type: string}
        kind: {$ref: "#/components/schemas/RefKind"}
        old-head: {$ref: "#/components/schemas/CommitID"}
        head: {$ref: "#/components/schemas/CommitID"}
        switched-cleanup: {$ref: "#/components/schemas/CleanupMode"}
    Commit:
      type: object
      required: [id, parents, author, principal, time, message, change-count, changes]
      properties:
        id: {$ref: "#/components/schemas/CommitID"}
        parents: {type: array, items: {$ref: "#/components/schemas/CommitID"}, description: A merge's source is the second}
        author: {type: string}
        principal: {type: string}
        time: {type: string, format: date-time}
        message: {type: string}
        change-count: {type: integer, format: int64}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}, description: The first 100}
        pruned: {type: boolean, description: Its changes are no longer known}
    Change:
      type: object
      required: [action, kind, path]
      properties:
        action: {type: string, enum: [added, dropped, changed, renamed]}
        kind: {$ref: "#/components/schemas/Kind"}
        path: {$ref: "#/components/schemas/Path"}
        old-path: {$ref: "#/components/schemas/Path"}
        details: {type: array, items: {$ref: "#/components/schemas/Detail"}, description: Only in a diff}
        incomplete: {type: string, description: Why the details are only what the catalog knows}
    Detail:
      type: object
      required: [subject, before, after]
      properties:
        subject: {type: string}
        name: {type: string}
        before: {type: [string, "null"]}
        after: {type: [string, "null"]}
    Conflict:
      type: object
      required: [kind, path, reason]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        path: {$ref: "#/components/schemas/Path"}
        reason: {type: string}
        ours-path: {$ref: "#/components/schemas/Path"}
        theirs-path: {$ref: "#/components/schemas/Path"}
        settled: {$ref: "#/components/schemas/Side"}
        combinable: {type: boolean, description: combine-appends would settle it}
        not-combined:
          type: object
          required: [reason, detail]
          properties:
            reason: {type: string}
            detail: {type: string}
    MergeResult:
      type: object
      required: [applied, old-head, head, changes, conflicts, unmatched]
      properties:
        applied: {type: boolean}
        old-head: {$ref: "#/components/schemas/CommitID"}
        head: {$ref: "#/components/schemas/CommitID"}
        source: {$ref: "#/components/schemas/CommitID"}
        base: {$ref: "#/components/schemas/CommitID"}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        conflicts: {type: array, items: {$ref: "#/components/schemas/Conflict"}}
        unmatched: {type: array, items: {$ref: "#/components/schemas/Path"}, description: Chosen paths that name no incoming change}
        combined:
          type: array
          items:
            type: object
            required: [path, snapshots]
            properties:
              path: {$ref: "#/components/schemas/Path"}
              snapshots: {type: integer, format: int64}
    MergeRefusal:
      type: object
      description: An error. Conflicts and unmatched choices come with the whole result
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/Problem"}
        applied: {type: boolean}
        old-head: {$ref: "#/components/schemas/CommitID"}
        head: {$ref: "#/components/schemas/CommitID"}
        source: {$ref: "#/components/schemas/CommitID"}
        base: {$ref: "#/components/schemas/CommitID"}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        conflicts: {type: array, items: {$ref: "#/components/schemas/Conflict"}}
        unmatched: {type: array, items: {$ref: "#/components/schemas/Path"}, description: Chosen paths that name no incoming change}
        combined:
          type: array
          items:
            type: object
            required: [path, snapshots]
            properties:
              path: {$ref: "#/components/schemas/Path"}
              snapshots: {type: integer, format: int64}
    Dropped:
      type: object
      required: [kind, path, id, dropped, dropped-by, unregistered]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        path: {$ref: "#/components/schemas/Path"}
        id: {type: string}
        dropped: {type: string, format: date-time}
        dropped-by: {type: string}
        unregistered: {type: boolean}
        held-until: {type: string, format: date-time, description: Only if it is purged}
    Storage:
      type: object
      properties:
        managed: {type: boolean, description: "Tarn makes the locations, and deletes them with the fileset"}
        locations: {$ref: "#/components/schemas/Strings", description: "URIs, by name"}
        default-location: {type: string}
    Asset:
      type: object
      required: [kind, path, properties]
      properties:
        kind: {$ref: "#/components/schemas/AssetKind"}
        path: {$ref: "#/components/schemas/Path"}
        storage: {$ref: "#/components/schemas/Storage"}
        comment: {type: string}
        properties: {$ref: "#/components/schemas/Strings"}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
    Version:
      type: object
      required: [number, uris, aliases, properties]
      properties:
        number: {type: integer, format: int64}
        uris: {$ref: "#/components/schemas/Strings"}
        aliases: {type: array, items: {type: string}}
        comment: {type: string}
        properties: {$ref: "#/components/schemas/Strings"}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
    Match:
      type: object
      required: [kind, path]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        path: {$ref: "#/components/schemas/Path"}
        managed: {type: boolean}
        problem: {type: string}
    BulkChange:
      type: object
      required: [where]
      properties:
        where: {type: string, description: A CEL condition}
        set: {$ref: "#/components/schemas/Strings", description: Properties to set}
        set-expr: {$ref: "#/components/schemas/Strings", description: "Properties to set, each to a CEL expression's value"}
        remove: {type: array, items: {type: string}, description: Keys of properties to remove}
        delete: {type: boolean}
        purge: {type: boolean}
        batch-size: {type: integer, format: int64}
        atomic: {type: boolean}
        ref: {$ref: "#/components/schemas/Revision"}
        scan: {type: string, description: "From a page of matches: keeps the run to that listing's entries"}
        author: {type: string, description: Who the client says is writing}
    BulkRun:
      type: object
      required: [id, ref, where, done, matched, changed, unchanged, skipped, refused, commits, refusals]
      properties:
        id: {type: string}
        ref: {type: string}
        where: {type: string, description: A CEL condition}
        set: {$ref: "#/components/schemas/Strings", description: Properties to set}
        set-expr: {$ref: "#/components/schemas/Strings", description: "Properties to set, each to a CEL expression's value"}
        remove: {type: array, items: {type: string}, description: Keys of properties to remove}
        delete: {type: boolean}
        purge: {type: boolean}
        batch-size: {type: integer, format: int64}
        atomic: {type: boolean}
        done: {type: boolean}
        matched: {type: integer, format: int64}
        changed: {type: integer, format: int64}
        unchanged: {type: integer, format: int64}
        skipped: {type: integer, format: int64}
        refused: {type: integer, format: int64}
        commits: {type: array, items: {$ref: "#/components/schemas/CommitID"}, description: Only this call's}
        refusals: {type: array, items: {$ref: "#/components/schemas/Match"}, description: "Only this call's, and at most 100"}
    Rule:
      type: object
      required: [name, when]
      properties:
        name: {type: string}
        when: {type: string, description: A CEL condition}
        refuse: {type: string, description: The message with which to refuse}
        set: {$ref: "#/components/schemas/Strings", description: Properties to set}
        set-expr: {$ref: "#/components/schemas/Strings", description: "Properties to set, each to a CEL expression's value"}
        remove: {type: array, items: {type: string}, description: Keys of properties to remove}
    Job:
      type: object
      required: [id, kind, state, author, scheduled, created, gc]
      properties:
        id: {type: integer, format: int64}
        kind: {type: string}
        state: {type: string, description: "One of waiting, expiring, sweeping, pruning, done, failed and canceled"}
        error: {type: string}
        author: {type: string}
        node: {type: string}
        scheduled: {type: boolean}
        created: {type: string, format: date-time}
        started: {type: string, format: date-time}
        finished: {type: string, format: date-time}
        gc: {$ref: "#/components/schemas/GCReport"}
    GCReport:
      type: object
      required: [path, dry-run, older-than-ms, tables, expired-snapshots, purged-entries, files, bytes, young-files, listed-files, read-manifests, pruned-rows, skipped-count, largest, skipped]
      properties:
        path: {$ref: "#/components/schemas/Path"}
        dry-run: {type: boolean}
        older-than-ms: {type: integer, format: int64}
        tables: {type: integer, format: int64}
        expired-snapshots: {type: integer, format: int64}
        purged-entries: {type: integer, format: int64}
        files: {type: integer, format: int64}
        bytes: {type: integer, format: int64}
        young-files: {type: integer, format: int64}
        listed-files: {type: integer, format: int64}
        read-manifests: {type: integer, format: int64}
        pruned-rows: {type: integer, format: int64}
        skipped-count: {type: integer, format: int64}
        largest:
          type: array
          items:
            type: object
            required: [path, files, bytes]
            properties:
              path: {$ref: "#/components/schemas/Path"}
              files: {type: integer, format: int64}
              bytes: {type: integer, format: int64}
        skipped:
          type: array
          items:
            type: object
            required: [path, reason]
            properties:
              path: {$ref: "#/components/schemas/Path"}
              reason: {type: string}
              detail: {type: string}
    Event:
      type: object
      required: [type, catalog]
      properties:
        id: {type: string, description: The same each time that it is sent}
        type: {type: string, description: "One of commit, ref-change and cursor. More may be added"}
        catalog: {type: string}
        ref: {type: string}
        commit: {$ref: "#/components/schemas/Commit"}
        ref-change:
          type: object
          required: [action, kind, author, principal, time, message]
          properties:
            action: {type: string, enum: [create, reset, delete, restore]}
            kind: {$ref: "#/components/schemas/RefKind"}
            old-head: {$ref: "#/components/schemas/CommitID"}
            head: {$ref: "#/components/schemas/CommitID"}
            author: {type: string}
            principal: {type: string}
            time: {type: string, format: date-time}
            message: {type: string}
        cursor: {type: string, description: Resumes the feed after this event. A webhook's events have none}
    CloudEvent:
      type: object
      description: What a webhook is sent
      required: [specversion, id, source, type, subject, time, datacontenttype, data]
      properties:
        specversion: {type: string, const: "1.0"}
        id: {type: string}
        source: {type: string}
        type: {type: string}
        subject: {type: string}
        time: {type: string, format: date-time}
        datacontenttype: {type: string}
        data: {$ref: "#/components/schemas/Event"}
    Webhook:
      type: object
      required: [name, url, principal, created, delivered]
      properties:
        name: {type: string}
        url: {type: string}
        branch: {type: string}
        principal: {type: string, description: Who added it. It is sent what they may read}
        created: {type: string, format: date-time}
        delivered: {type: integer, format: int64}
        last-delivery: {type: string, format: date-time}
        failing-since: {type: string, format: date-time}
        error: {type: string}
        secret: {type: string, description: Only in the reply that adds it}

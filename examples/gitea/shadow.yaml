# GITEA_DB=sqlite:/var/lib/gitea/data/gitea.db npx readback shadow --config examples/gitea/shadow.yaml
schema_version: openadapt.shadow/v1
mode: sql
upstream: http://127.0.0.1:3000

# Gitea salts its hash of a token, and keeps the last eight characters to find it by.
actor:
  header: Authorization
  pattern: '^(?:token|[Bb]earer) \w+(\w{8})$'
  lookup: access_token.uid
  where: {token_last_eight: {param: credential}}

routes:
  - name: issue-create
    write: 'POST /api/v1/repos/(?<repo>[^/]+/[^/]+)/issues'
    contract: issue-create.yaml
    params:
      body: {body: body, default: ""}
      labels: {body: labels, default: []}
      assignees: {body: assignees, default: []}
      milestone: {body: milestone, default: 0}

  - name: issue-edit
    write: 'PATCH /api/v1/repos/(?<repo>[^/]+/[^/]+)/issues/(?<index>\d+)'
    when: {title: {present: true}, body: {present: true}}
    contract: issue-edit.yaml

  - name: comment-create
    write: 'POST /api/v1/repos/(?<repo>[^/]+/[^/]+)/issues/(?<index>\d+)/comments'
    contract: comment-create.yaml

  - name: comment-delete
    write: 'DELETE /api/v1/repos/(?<repo>[^/]+/[^/]+)/issues/comments/(?<id>\d+)'
    contract: comment-delete.yaml

  # The preview of the editor.
  - {write: 'POST /api/v1/markdown', ignore: reads}

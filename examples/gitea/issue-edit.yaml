# PATCH /api/v1/repos/{repo}/issues/{index}, with a new title and a new body
# Params: repo (such as acme/tracker), index (the number in the issue's URL), title, body.
# The actor is the user's id.
verifier: {kind: database, url: "${GITEA_DB}"}

effects:
  - kind: record_updated
    name: issue
    table: issue
    match:
      # The number is unique only within its repository.
      index: {param: index}
      repo_id:
        lookup: repository.id
        where:
          owner_name: {param: repo, transform: {split: /, take: 1}}
          name: {param: repo, transform: {split: /, take: 2}}
    columns:
      name: {param: title, transform: [trim, {cut: 255, unit: bytes, ellipsis: "…"}]}
      content: {param: body}
      # The same edit sent twice shows only here and in the revisions.
      content_version: {step: 1}
      updated_unix: {is: clock, unit: s}

frame:
  related:
    # The issue's timeline notes the change of title.
    - name: title_entry
      table: comment
      change: added
      link: {issue_id: {same_as: issue.id}, type: 10}
      columns:
        poster_id: {is: actor}
        old_title: {same_as: issue.name, before: true}
        new_title: {same_as: issue.name}
        created_unix: {is: clock, unit: s}
        updated_unix: {is: clock, unit: s}
        # Gitea writes zeros where the column's default is NULL, so each must be named.
        original_author: ""
        original_author_id: 0
        label_id: 0
        old_project_id: 0
        project_id: 0
        old_milestone_id: 0
        milestone_id: 0
        time_id: 0
        assignee_id: 0
        removed_assignee: false
        resolve_doer_id: 0
        old_ref: ""
        new_ref: ""
        dependent_issue_id: 0
        commit_id: 0
        line: 0
        tree_path: ""
        content: ""
        patch: ""
        commit_sha: ""
        review_id: 0
        invalidated: false
        ref_repo_id: 0
        ref_issue_id: 0
        ref_comment_id: 0
        ref_action: 0
        ref_is_pull: false

    - name: revision
      table: issue_content_history
      change: added
      link: {issue_id: {same_as: issue.id}, comment_id: 0, is_first_created: false}
      columns:
        poster_id: {is: actor}
        content_text: {param: body}
        edited_unix: {is: clock, unit: s}
        is_deleted: false

    # An issue's first edit also files the original text, backdated and under its author's name.
    # A later edit finds that row there, and must not add another.
    - name: filed
      table: issue_content_history
      change: none
      link: {issue_id: {same_as: issue.id}, comment_id: 0, is_first_created: true}
      count: all

    - name: original
      table: issue_content_history
      change: added
      link: {issue_id: {same_as: issue.id}, comment_id: 0, is_first_created: true}
      present: true
      columns:
        poster_id: {same_as: issue.poster_id}
        content_text: {one_of: [{same_as: issue.content, before: true}, {same_as: filed.content_text}]}
        edited_unix: {same_as: issue.created_unix}
        is_deleted: false

    # Every API call stamps the caller's token. Linked only to the actor, this rule is optional.
    - name: token
      table: access_token
      change: changed
      link: {uid: {is: actor}}
      columns: {updated_unix: {is: clock, unit: s}}

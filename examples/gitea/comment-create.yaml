# POST /api/v1/repos/{repo}/issues/{index}/comments
# Params: repo (such as acme/tracker), index (the number in the issue's URL), body.
# Written for a repository with three watchers, the actor among them.
# The actor is the user's id.
verifier: {kind: database, url: "${GITEA_DB}"}

effects:
  - kind: record_written
    name: comment
    table: comment
    count_new_only: true
    match:
      type: 0 # a person's comment; the other types are entries of the timeline
      content: {param: body}
      poster_id: {is: actor}
      issue_id:
        lookup: issue.id
        where:
          # The number is unique only within its repository.
          index: {param: index}
          repo_id:
            lookup: repository.id
            where:
              owner_name: {param: repo, transform: {split: /, take: 1}}
              name: {param: repo, transform: {split: /, take: 2}}
    columns:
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
      old_title: ""
      new_title: ""
      old_ref: ""
      new_ref: ""
      dependent_issue_id: 0
      commit_id: 0
      line: 0
      tree_path: ""
      patch: ""
      commit_sha: ""
      review_id: 0
      invalidated: false
      ref_repo_id: 0
      ref_issue_id: 0
      ref_comment_id: 0
      ref_action: 0
      ref_is_pull: false

frame:
  # A queue writes the notifications about 2 s after the response, and later on a busy machine.
  database: {recheck_after_s: 3, settle_attempts: 3}
  related:
    - name: issue
      table: issue
      change: changed
      link: {id: {same_as: comment.issue_id}}
      columns: {num_comments: {step: 1}, updated_unix: {is: clock, unit: s}}

    # Each watcher's feed gets a line, and so does the organisation's.
    - name: watchers
      table: watch
      change: none
      link: {repo_id: {same_as: issue.repo_id}, mode: 1}
      count: all

    - name: feeds
      table: action
      change: added
      link: {comment_id: {same_as: comment.id}}
      count: {each: watchers}
      columns:
        <<: &line
          op_type: 10
          act_user_id: {is: actor}
          repo_id: {same_as: issue.repo_id}
          content: {template: "{issue.index}|{comment.content}"}
          ref_name: ""
          created_unix: {is: clock, unit: s}
        user_id: {item: user_id}

    - name: organisation_feed
      table: action
      change: added
      link: {comment_id: {same_as: comment.id}}
      columns:
        <<: *line
        user_id: {lookup: repository.owner_id, where: {id: {same_as: issue.repo_id}}}

    # The two watchers besides the actor are notified: by a new row if they have none for this issue...
    - name: first_notifications
      table: notification
      change: added
      link: {issue_id: {same_as: issue.id}}
      count: {exactly: 2, once_per: user_id}
      columns:
        user_id: {one_of: [{same_as: watchers.user_id}], except: {is: actor}}
        repo_id: {same_as: issue.repo_id}
        status: 1
        source: 1
        commit_id: ""
        comment_id: {same_as: comment.id}
        updated_by: {is: actor}
        created_unix: {is: clock, unit: s}
        updated_unix: {is: clock, unit: s}

    # ...and else on the row they have. One that they had read becomes unread and points at this comment.
    - name: later_notifications
      table: notification
      change: changed
      link: {issue_id: {same_as: issue.id}, user_id: {one_of: [{same_as: watchers.user_id}]}}
      count: {with: first_notifications}
      columns:
        updated_unix: {is: clock, unit: s}
        status: 1
        comment_id: {same_as: comment.id, optional: true}

    # Every API call stamps the caller's token. Linked only to the actor, this rule is optional.
    - name: token
      table: access_token
      change: changed
      link: {uid: {is: actor}}
      columns: {updated_unix: {is: clock, unit: s}}

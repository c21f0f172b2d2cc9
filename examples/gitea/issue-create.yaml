# POST /api/v1/repos/{repo}/issues
# Params: repo (such as acme/tracker), title, body, labels (a list of ids),
# milestone (an id, or 0), assignees (a list of names).
# Written for a repository with three watchers, the actor among them.
# The actor is the user's id.
verifier: {kind: database, url: "${GITEA_DB}"}

effects:
  - kind: record_written
    name: issue
    table: issue
    count_new_only: true
    match:
      repo_id:
        lookup: repository.id
        where:
          owner_name: {param: repo, transform: {split: /, take: 1}}
          name: {param: repo, transform: {split: /, take: 2}}
      name: {param: title, transform: [trim, {cut: 255, unit: bytes, ellipsis: "…"}]}
      content: {param: body}
      poster_id: {is: actor}
    columns:
      index: {same_as: counter.max_index}
      milestone_id: {param: milestone}
      created_unix: {is: clock, unit: s}
      updated_unix: {is: clock, unit: s}
      # Gitea writes zeros where the column's default is NULL, so each must be named.
      original_author: ""
      original_author_id: 0
      priority: 0
      is_closed: false
      is_pull: false
      num_comments: 0
      ref: ""
      deadline_unix: 0
      closed_unix: 0

  - kind: record_written
    name: labelled
    table: issue_label
    count_new_only: true
    count: {each: {param: labels}}
    match: {issue_id: {same_as: issue.id}, label_id: {item}}

  - kind: record_written
    name: assigned
    table: issue_assignees
    count_new_only: true
    count: {each: {param: assignees}}
    match:
      issue_id: {same_as: issue.id}
      assignee_id: {lookup: user.id, where: {name: {item}}}

frame:
  # A queue writes the notifications about 2 s after the response, and later on a busy machine.
  database: {recheck_after_s: 3, settle_attempts: 3}
  related:
    # Counters on the issue's parents.
    - name: repository
      table: repository
      change: changed
      link: {id: {same_as: issue.repo_id}}
      columns: {num_issues: {step: 1}}

    - name: counter
      table: issue_index
      change: changed
      link: {group_id: {same_as: issue.repo_id}}
      columns: {max_index: {step: 1}}

    - name: labels
      table: label
      change: changed
      link: {id: {same_as: labelled.label_id}}
      count: all
      columns: {num_issues: {step: 1}, updated_unix: {is: clock, unit: s}}

    - name: milestone
      table: milestone
      change: changed
      link: {id: {same_as: issue.milestone_id}}
      count: all
      columns:
        num_issues: {step: 1}
        updated_unix: {is: clock, unit: s}
        # The closed issues' share in percent, which no expression computes.
        completeness: {is: any}

    # The issue's timeline gets an entry for each label, milestone and assignee.
    - name: label_entries
      table: comment
      change: added
      link: {issue_id: {same_as: issue.id}, type: 7}
      count: {each: labelled}
      columns:
        <<: &entry
          poster_id: {is: actor}
          created_unix: {is: clock, unit: s}
          updated_unix: {is: clock, unit: s}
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
        label_id: {item: label_id}
        content: "1" # added, not removed

    - name: milestone_entry
      table: comment
      change: added
      link: {issue_id: {same_as: issue.id}, type: 8}
      count: {each: milestone}
      columns:
        <<: *entry
        milestone_id: {item: id}

    - name: assignee_entries
      table: comment
      change: added
      link: {issue_id: {same_as: issue.id}, type: 9}
      count: {each: assigned}
      columns:
        <<: *entry
        assignee_id: {item: assignee_id}

    # Everyone with access to the repository gets an unread mark.
    - name: members
      table: access
      change: none
      link: {repo_id: {same_as: issue.repo_id}}
      count: all

    - name: unread_marks
      table: issue_user
      change: added
      link: {issue_id: {same_as: issue.id}}
      count: {each: members}
      columns: {uid: {item: user_id}, is_read: false, is_mentioned: false}

    # Each watcher's feed gets a line, and so does the organisation's.
    - name: watchers
      table: watch
      change: none
      link: {repo_id: {same_as: issue.repo_id}, mode: 1}
      count: all

    - name: feeds
      table: action
      change: added
      link: {repo_id: {same_as: issue.repo_id}}
      count: {each: watchers}
      columns:
        <<: &line
          op_type: 6
          act_user_id: {is: actor}
          comment_id: 0
          ref_name: ""
          created_unix: {is: clock, unit: s}
        user_id: {item: user_id}
        content: {template: "{issue.index}|{issue.name}"}

    - name: organisation_feed
      table: action
      change: added
      link: {repo_id: {same_as: issue.repo_id}}
      columns:
        <<: *line
        user_id: {same_as: repository.owner_id}
        content: {template: "{counter.max_index}|{issue.name}"}

    # The two watchers besides the actor are notified.
    - name: notifications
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
        comment_id: {one_of: [0, {same_as: assignee_entries.id}]}
        updated_by: {is: actor}
        created_unix: {is: clock, unit: s}
        updated_unix: {is: clock, unit: s}

    # Every API call stamps the caller's token. Linked only to the actor, this rule is optional.
    - name: token
      table: access_token
      change: changed
      link: {uid: {is: actor}}
      columns: {updated_unix: {is: clock, unit: s}}

# DELETE /api/v1/repos/{repo}/issues/comments/{id}
# Params: repo (such as acme/tracker), id.
# The actor is the user's id.
verifier: {kind: database, url: "${GITEA_DB}"}

effects:
  - kind: record_deleted
    name: comment
    table: comment
    match:
      id: {param: id}
      type: 0 # a person's comment; the other types are entries of the timeline

frame:
  related:
    # The comment's issue counts one fewer, and must be in the repository that the request named.
    - name: issue
      table: issue
      change: changed
      link:
        id: {same_as: comment.issue_id}
        repo_id:
          lookup: repository.id
          where:
            owner_name: {param: repo, transform: {split: /, take: 1}}
            name: {param: repo, transform: {split: /, take: 2}}
      columns: {num_comments: {step: -1}}

    # Every feed line about the comment is hidden, however many there are.
    - name: feeds
      table: action
      change: changed
      link: {comment_id: {same_as: comment.id}}
      count: all
      columns: {is_deleted: true}

    # Every API call stamps the caller's token. Linked only to the actor, this rule is optional.
    - name: token
      table: access_token
      change: changed
      link: {uid: {is: actor}}
      columns: {updated_unix: {is: clock, unit: s}}

# createCustomer, in the default channel and with no password.
verifier: {kind: database, url: "${VENDURE_DB}"}

pinned:
  query: "mutation CreateCustomer($input: CreateCustomerInput!) { createCustomer(input: $input) { ... on ErrorResult { errorCode } } }"

effects:
  - kind: record_written
    name: customer
    table: customer
    count_new_only: true
    match: {emailAddress: {param: emailAddress, transform: lower}}
    columns:
      createdAt: {is: clock}
      updatedAt: {is: clock}
      firstName: {param: firstName}
      lastName: {param: lastName}
      phoneNumber: {param: phoneNumber}
      userId: {same_as: user.id}

frame:
  related:
    - name: user
      table: user
      change: added
      link: {identifier: {same_as: customer.emailAddress}}
      columns: {createdAt: {is: clock}, updatedAt: {is: clock}}
    - table: user_roles_role
      change: added
      link: {userId: {same_as: user.id}}
      columns: {roleId: {lookup: role.id, where: {code: __customer_role__}}}
    - table: authentication_method
      change: added
      link: {userId: {same_as: user.id}}
      columns:
        createdAt: {is: clock}
        updatedAt: {is: clock}
        type: NativeAuthenticationMethod
        identifier: {same_as: customer.emailAddress}
        passwordHash: ""
        verificationToken: {is: fresh, format: token, length: 49}
    - table: customer_channels_channel
      change: added
      link: {customerId: {same_as: customer.id}}
      columns: {channelId: {lookup: channel.id, where: {code: __default_channel__}}}
    - table: history_entry
      change: added
      link: {customerId: {same_as: customer.id}}
      columns:
        createdAt: {is: clock}
        updatedAt: {is: clock}
        type: CUSTOMER_REGISTERED
        discriminator: CustomerHistoryEntry
        isPublic: false
        data: '{"strategy":"native"}'
        administratorId: {lookup: administrator.id, where: {userId: {is: actor}}}

    # Vendure picks a channel on a session's first request.
    - table: session
      change: changed
      link: {userId: {is: actor}}
      columns:
        updatedAt: {is: clock}
        activeChannelId: {lookup: channel.id, where: {code: __default_channel__}, optional: true}

  # Jobs name no row that a rule could link to. `learn` proposes these two rules.
  others:
    background:
      - {table: job_record, change: added}
      - table: job_record
        change: changed
        columns: [attempts, isSettled, progress, result, settledAt, startedAt, state, updatedAt]

"""The rewrites. Each takes some of the audit's findings, and leaves any that it is not sure of."""

from mcp_lab.migration.migrate.rewrites import (
    arguments,
    fields,
    handlers,
    identity,
    imports,
    transport,
)

REWRITES = [
    *(
        getattr(imports, "REWRITES", None)
        or [imports.follow_moves, imports.follow_moves_in_strings]
    ),
    *(
        getattr(fields, "REWRITES", None)
        or [
            fields.snake_case,
            fields.dump_by_alias,
            fields.uri_as_text,
            fields.compare_as_urls,
            fields.unwrap_messages,
            fields.meta_as_dictionary,
            fields.object_schema,
            fields.keep_result_wrapped,
        ]
    ),
    *(
        getattr(arguments, "REWRITES", None)
        or [
            arguments.rename_attributes,
            arguments.rename_keywords,
            arguments.name_positional,
            arguments.keep_default_name,
            arguments.drop_session_type,
            arguments.unwrap_error_data,
            arguments.seconds,
            arguments.two_streams,
            arguments.accept_context,
        ]
    ),
    *(getattr(identity, "REWRITES", None) or [identity.tell_both_eras]),
    *(getattr(transport, "REWRITES", None) or [transport.move_options]),
    *(getattr(handlers, "REWRITES", None) or [handlers.register]),
]

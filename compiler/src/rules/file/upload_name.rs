use crate::rules::prelude::*;
use plan::disk::is_plain_name;

pub static RULE: Rule = Rule {
    name: "upload-name",
    severity: Severity::Error,
    reason: "A command finds all its inputs in one folder, so each needs a plain file name of its \
        own. QCrBox lets one overwrite another without a word.",
    example: Example::Parameters,
    wrong: "- {name: a, type: external_file, value: sample.cif, upload_filename: in.cif}
- {name: b, type: external_file, value: sample.cif, upload_filename: in.cif}",
    right: "- {name: a, type: external_file, value: sample.cif, upload_filename: a.cif}
- {name: b, type: external_file, value: sample.cif, upload_filename: b.cif}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    let uploads = || {
        call.parameters.iter().filter_map(|parameter| Some((parameter, parameter.upload_name()?)))
    };
    for (parameter, name) in uploads().filter(|(_, name)| !is_plain_name(name.text)) {
        let help = "set `upload_filename` to a name without folders, of at most 255 characters";
        found.push(RULE.at(
            name.span,
            format!("{} cannot be uploaded as `{name}`", parameter.label()),
            help,
        ));
    }
    for Repeat { index, again, first } in repeats(uploads().map(|(_, name)| name)) {
        let name_of =
            |(parameter, _): (&Parameter, Text)| parameter.name.map(|name| name.text.to_owned());
        let earlier = uploads().find(|(_, name)| name.text == again.text);
        // A repeated parameter has its own finding.
        if uploads().nth(index).map(name_of) != earlier.map(name_of) {
            let help = "give one of them another `upload_filename`, or it overwrites the other";
            found.push(
                RULE.at(again.span, format!("two files are uploaded as `{again}`"), help)
                    .first_at(first),
            );
        }
    }
}

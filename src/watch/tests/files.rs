use super::*;
use crate::error::Cause;
use crate::watch::MAX_SUBJECTS;
use crate::watch::file::{Listing, read};

/// `text` with addresses in place of `<A>`, `<B>`, `<C>`, `<M>` (which is `<A>` with an id) and `<USD>`.
fn filled(text: &str) -> String {
    let names = [
        ("<A>", account("a").to_string()),
        ("<B>", account("b").to_string()),
        ("<C>", contract("c").to_string()),
        ("<M>", muxed("a", 5).to_string()),
        ("<USD>", Subject::Asset(usd()).to_string()),
    ];
    names.iter().fold(text.to_owned(), |text, (name, value)| {
        text.replace(name, value).replace(&name.to_lowercase(), &value.to_lowercase())
    })
}

fn read_bytes(bytes: impl AsRef<[u8]>) -> anyhow::Result<Vec<Subject>> {
    listing_of(bytes).map(|listing| listing.subjects)
}

fn listing_of(bytes: impl AsRef<[u8]>) -> anyhow::Result<Listing> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(file.path())
}

#[track_caller]
fn assert_refused(text: &str, causes: &[&str]) -> String {
    let error = read_bytes(filled(text)).unwrap_err();
    assert_eq!(Cause::of(&error), Some(Cause::Usage));
    let message = error.to_string();
    assert!(causes.iter().all(|cause| message.contains(&filled(cause))), "{message}");
    message
}

#[test]
fn every_form_of_a_list_gives_the_same_subjects() {
    let mut expected = [account("a"), account("b"), contract("c")];
    expected.sort();
    for form in [
        "<A>\n<B>\n<C>\n",
        "<A>\n<B>\n<C>",
        "\u{feff}<A>\r\n<B>\r\n<C>\r\n",
        "<A>\r<B>\r<C>\r",
        "\n  <A>  \n\n\t<B>\u{a0}\n   \n<C>\u{200b}\n\n",
        "<a>\n<b>\n<c>\n",
        "<M>\n<B>\n<A>\n<C>\n<B>\n<m>\n",
        "# ours, \"hot\n<A> # Alice, again\n  # <USD>\n#<USD>\n<B>\n\"# old, <USD>\"\n<C>#vault\n",
        "\"<A>\"\n'<B>'\n \"<C>\" \n",
        "label,address\n# gone,<USD>\n#<USD>,gone\n#2026: was <USD>\na,<A>\nb,<B>\nc,<C>\n",
        "address\n<A>\n<B>\n<C>\n",
        "address,label\n<A>,Alice\n<B>,\"Bob, \"\"B\"\"\nand sons\"\n<C>,\n",
        "label,address,kind\nAlice,<A>,native\nBob, \"<B>\" ,x\n,<C>\n",
        "\"label\";\"address\"\r\n\"Smith, A\";\"<A>\"\r\nB,b;<B>\r\n;;\r\nc;<C>\r\n",
        "sep=;\nlabel;address\na;<A>\nb;<B>\nc;<C>\n",
        "label\taddress\nA, a; a\t<A>\nb\t<B>\nc\t<C>\n",
        "Deposit addresses: Q3, 2026\n\n,,\nid,address,label\n1,<A>,a\n,,\nCold wallets,,\n2,<B>,b\n3,<C>,c\n",
        "#,address\n1,<A>\n\"#2\",<B>\n3,<C>\n",
        "address,note\n<A>,replaces <USD> since May\n<B>,\n<C>,cafe0123456789abcdef0123456789abcdef0123456789abcdef012345678901\n",
    ] {
        assert_eq!(read_bytes(filled(form)).unwrap_or_else(|error| panic!("{form}: {error}")), expected, "{form}");
    }
    let utf16 = filled("\u{feff}label\taddress\r\né\t<A>\r\nb\t<B>\r\nc\t<C>\r\n");
    assert_eq!(read_bytes(Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes))).unwrap(), expected);
    assert_eq!(read_bytes([b"M\xfcller,", filled("<A>\nb,<B>\nc,<C>").as_bytes()].concat()).unwrap(), expected);
}

#[test]
fn each_kind_of_subject_is_read_as_it_is_written() {
    let long = sample::asset("yLONGcode", "a");
    let pool = Subject::Pool(pool_id(&eur(), &usd()).0.0);
    for subject in
        [account("a"), contract("c"), pool, Subject::Asset(native()), Subject::Asset(usd()), Subject::Asset(long)]
    {
        assert_eq!(read_bytes(format!("label;subject\nx;{subject}")).unwrap(), [subject]);
    }
    assert_eq!(
        read_bytes(filled("Native\nyXLM:<a>")).unwrap(),
        [native(), sample::asset("yXLM", "a")].map(Subject::Asset)
    );
}

#[test]
fn a_damaged_address_is_named_with_its_line_wherever_it_stands() {
    let good = account("a").to_string();
    let typo = format!("{}{}{}", &good[..20], if &good[20..21] == "A" { 'B' } else { 'A' }, &good[21..]);

    assert_refused(&format!("{typo}\n<B>"), &["line 1", &typo, "checksum"]);
    assert_refused(&format!("# list\r\n\r\nname,address\r\n\"b\r\nb\",<B>\r\n\r\na,{typo}\r\n"), &["line 7", &typo]);
    assert_refused(&format!("<B>\nUSD:{typo}"), &["line 2", "issuer", &typo]);
    assert_refused(&format!("{}\n<B>", &good[..55]), &["line 1", "55 characters"]);
    assert_refused(&format!("{}\n<B>", &good[..30]), &["line 1", "is not an account"]);
    assert_refused(&format!("{}\n<B>", &good[1..]), &["line 1"]);
    assert_refused("<A> Alice\n<B>", &["line 1"]);
    assert_refused("<A>\nbob*example.org", &["line 2", "is not an account"]);
    assert_refused("XLM\n<A>", &["line 1", "write native"]);
    assert_refused("THIRTEENCHARS:<A>", &["line 1", "1 to 12"]);
    assert_refused("USD:<C>", &["line 1", "is not an account"]);
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    assert_refused("from,to\n<A>,<B>\n", &["line 2", "two columns hold addresses, 1 and 2"]);
    assert_refused("<A>;x;\n<B>;y;<USD>\n", &["line 2", "two columns hold addresses, 1 and 3"]);
    assert_refused("a,<A>\n<B>\n", &["line 2", "two columns"]);
    assert_refused("<A>,\"Alice\n<B>,Bob\n", &["line 1", "quote"]);
    for row in ["#1,<A>", "#N/A;\"<A>\"", "#vip\t7\t<USD>", "#REF!,native"] {
        assert_refused(&format!("{row}\nb,<B>\n"), &["line 1", "comment"]);
    }
    assert_refused("code,issuer\nUSD,<A>\n", &["line 1", "CODE:ISSUER"]);
    assert_refused("<usd>\n", &["line 1", "usd and USD are different assets"]);
    assert_refused("PK\x03\x04", &["save the sheet as CSV"]);
    for empty in ["", "\u{feff}\n \n", "# <A>\n", "address,label\n"] {
        assert_refused(empty, &["no subjects"]);
    }
    assert_eq!(Cause::of(&read("no/such/file".as_ref()).unwrap_err()), Some(Cause::Usage));
}

#[test]
fn a_secret_key_is_refused_wherever_it_stands_and_never_printed() {
    let mut secret = Vec::new();
    Strkey::write_parts(b'S', &[&sample::digest("secret").0], &mut secret);
    let secret = String::from_utf8(secret).unwrap();

    for key in [secret.clone(), secret.to_lowercase(), secret[..54].to_owned()] {
        for line in ["KEY", "<B>,KEY", "# KEY", "USD:KEY", "\"KEY\";x"] {
            let message = assert_refused(&format!("<A>\n{}\n", line.replace("KEY", &key)), &["line 2", "secret key"]);
            assert!(!message.to_uppercase().contains(&secret[..8]));
        }
    }
    let damaged = assert_refused(&format!("<A>\nx{secret}"), &["line 2"]);
    assert!(!damaged.contains(&secret[16..24]));
    assert!(!secret.parse::<Subject>().unwrap_err().to_string().contains(&secret[..8]));
}

#[test]
fn a_file_past_the_limit_of_its_size_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 30).unwrap();

    assert!(read(file.path()).unwrap_err().to_string().contains("limit of 256 MiB"));
}

#[test]
#[ignore = "takes a minute without optimisation"]
fn opt_in_a_million_subjects_are_taken_and_one_more_is_refused() {
    let line = |number: usize| format!("{}\n", Subject::Account(sample::digest(number.to_be_bytes()).0));
    let full: String = (0..MAX_SUBJECTS).chain([0]).map(line).collect();

    assert_eq!(read_bytes(&full).unwrap().len(), MAX_SUBJECTS);
    let refusal = read_bytes(full + &line(MAX_SUBJECTS)).unwrap_err().to_string();
    assert!(refusal.contains("line 1000002: it has more than the limit of 1000000 subjects"), "{refusal}");
}

#[test]
fn a_column_headed_label_or_id_names_each_subject_s_customer() {
    let [a, b] = ["a", "b"].map(account);
    let labels = |text: String| {
        let labels = listing_of(text).unwrap().labels;
        [&a, &b].map(|subject| labels.get(subject).map_or(String::new(), |label| label.to_string()))
    };

    assert_eq!(labels(format!("Deposits;\n\n ID ;Address\n17;{a}\n;{b}\n")), ["17", ""]);
    assert_eq!(labels(format!("id,address,Label\r\n1,{a},\"Smith, Ann\"\r\n2,{b},Bo\r\n")), ["Smith, Ann", "Bo"]);
    assert_eq!(labels(format!("name,id\nAnn,{a}\nBo,{b}\n")), ["", ""]);
    assert_eq!(labels(format!("id,address\n1,{a}\n2,{a}\n3,{b}\n3,{b}\n")), ["", "3"]);
    assert_refused(&format!("id,address\n{},{a}\n", "7 ".repeat(200)), &["line 2", "256 bytes"]);
}

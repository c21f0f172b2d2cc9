<?php
// fill.php FORM_ID JSON <PAGE: the body a browser would post, with JSON's fields over the page's own.
$page = new DOMDocument();
$page->loadHTML('<?xml encoding="utf-8">' . stream_get_contents(STDIN), LIBXML_NOERROR);
$find = new DOMXPath($page);
$fields = [];
foreach ($find->query("//form[@id='$argv[1]']//*[@name and not(@disabled)]") as $field) {
    $type = $field->getAttribute('type');
    if ($type === 'button' || (in_array($type, ['checkbox', 'radio']) && !$field->hasAttribute('checked'))) continue;
    $option = $find->query('.//option[@selected]', $field)[0] ?? $find->query('.//option', $field)[0];
    $fields[$field->getAttribute('name')] = match ($field->tagName) {
        'textarea' => $field->textContent,
        'select' => $option->hasAttribute('value') ? $option->getAttribute('value') : $option->textContent,
        default => $field->getAttribute('value'),
    };
}
if (!$fields) {
    fwrite(STDERR, "The page has no form $argv[1]\n");
    exit(1);
}
echo http_build_query(array_replace($fields, json_decode($argv[2], true)));

import json

import numpy as np
import pytest

from wordodds import LDA, LSI, Vectorizer, WordoddsError, find_topics

ENGLISH = (
    "rocket orbit launch planet moon comet",
    "butter flour oven dough sugar yeast",
    "guitar drums chord melody singer piano",
)
CHINESE = ("宇宙飞船 火箭 卫星 航天员", "巧克力 蛋糕 黄油 冰淇淋", "钢琴 交响曲 歌剧 指挥家")
THAI = ("จรวด ดาวเทียม อวกาศ ดวงจันทร์", "ขนมปัง น้ำตาล มะม่วง กล้วย", "กีตาร์ ดนตรี นักร้อง เปียโน")


def planted(subjects, length, fillers="the of and 2024 , x", rows=300, gap=" "):
    random, labels = np.random.default_rng(0), np.arange(rows) % len(subjects)
    texts = []
    for label in labels:
        words = [*random.choice(subjects[label].split(), length), *random.choice(fillers.split(), 3)]
        texts.append(gap.join(random.permutation(words)))
    return texts, labels


@pytest.mark.parametrize("length", [2, 30], ids=["short texts", "long texts"])
def test_planted_subjects_are_found_without_fillers(length):
    texts, labels = planted(ENGLISH, length)
    found = find_topics(texts, labels, model=LDA(3), vectorizer=Vectorizer(max_doc_share=1), terms=6)
    weights = found.weights(texts)
    assert sum(topic["share"] for topic in found.topics) == pytest.approx(1)
    assert [topic["share"] for topic in found.topics] == sorted(
        (t["share"] for t in found.topics), reverse=True
    )
    assert {topic["classes"][0]["label"] for topic in found.topics} == {0, 1, 2}
    for place, topic in enumerate(found.topics):
        label = topic["classes"][0]["label"]
        assert set(topic["terms"]) == set(ENGLISH[label].split())
        assert all(labels[row["row"] - 1] == label for row in topic["typical"])
        assert (weights[labels == label].argmax(axis=1) == place).all()


@pytest.mark.parametrize("subjects", [CHINESE, THAI], ids=["Chinese", "Thai"])
def test_scripts_without_spaces_show_whole_words(subjects):
    texts, labels = planted(subjects, 3, "， 1", gap="")
    found = find_topics(texts, labels, model=LDA(3), vectorizer=Vectorizer(min_docs=35), terms=4)
    for topic in found.topics:
        assert set(topic["terms"]) <= set(subjects[topic["classes"][0]["label"]].split())
        assert len(topic["terms"]) >= 3


def test_lsi_has_two_ends_and_needs_no_labels():
    found = find_topics(planted(ENGLISH, 4)[0], model=LSI(3), terms=6)
    assert found.topics[0]["classes"] == []
    assert all(not set(topic["terms"]) & set(topic["opposite_terms"]) for topic in found.topics)
    assert json.loads(json.dumps(found.to_dict()))["kind"] == "LSI"


def test_the_users_choices_replace_the_defaults():
    texts, _ = planted(ENGLISH, 4)
    found = find_topics(texts, vectorizer=Vectorizer(stop_words=["rocket"], max_doc_share=1))
    assert {"the", "2024"} <= set(found.vocabulary.names())
    assert "rocket" not in found.vocabulary.names()


def test_max_terms_counts_only_readable_terms():
    assert find_topics(planted(ENGLISH, 4)[0], vectorizer=Vectorizer(max_terms=5)).vocabulary.size == 5


def test_too_little_text_says_what_to_do():
    with pytest.raises(WordoddsError, match="Too few words recur"):
        find_topics(["red apple", "blue sky"])

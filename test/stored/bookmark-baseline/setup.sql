CREATE TABLE big (id int PRIMARY KEY, v varchar(20)) CHARSET utf8mb4;
INSERT INTO big WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 99)
  SELECT 100 * a.n + b.n, concat('é ', b.n) FROM s a, s b WHERE a.n < 50;
CREATE TABLE still LIKE big;
INSERT INTO still SELECT * FROM big;
CREATE TABLE small (id int PRIMARY KEY, v int);
INSERT INTO small VALUES (1, 1);
